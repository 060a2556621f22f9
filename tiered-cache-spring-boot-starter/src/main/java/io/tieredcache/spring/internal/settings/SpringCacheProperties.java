package io.tieredcache.spring.internal.settings;

import com.google.common.base.Ascii;
import io.tieredcache.CacheBuilder;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.core.env.Environment;

/**
 * The keys of {@code spring.cache} that the starter honours. They concern Spring's caches alone,
 * and the {@code tieredcache} keys override them.
 */
public record SpringCacheProperties(
    @DefaultValue List<String> cacheNames, @DefaultValue Redis redis) {
  static final String PREFIX = "spring.cache";

  /** Statistics are always on. */
  static final String KEYS =
      "type, cache-names, redis.time-to-live, redis.cache-null-values, redis.enable-statistics";

  public record Redis(
      @Nullable Duration timeToLive,
      @DefaultValue("true") boolean cacheNullValues,
      @DefaultValue("") String keyPrefix) {}

  /** Returns {@code spring.cache.type} in lower case, or an empty string. */
  public static String type(Environment environment) {
    return Ascii.toLowerCase(environment.getProperty(PREFIX + ".type", "").strip());
  }

  public static SpringCacheProperties of(Environment environment) {
    return Binder.get(environment).bindOrCreate(PREFIX, SpringCacheProperties.class);
  }

  public <K, V> CacheBuilder<K, V> applyTo(CacheBuilder<K, V> builder) {
    Duration timeToLive = redis.timeToLive();
    // To Spring Data Redis, a time that is not positive means none.
    if (timeToLive != null && (timeToLive.isZero() || timeToLive.isNegative())) {
      builder.neverExpire();
    } else if (timeToLive != null) {
      builder.timeToLive(timeToLive);
    }
    return redis.cacheNullValues() ? builder : builder.nullTimeToLive(Duration.ZERO);
  }
}
