package io.tieredcache.spring;

import io.tieredcache.CacheBuilder;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.BuilderAccess;
import io.tieredcache.config.Settings;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;

/** Builds Spring's caches, and holds what they share. */
final class SpringCacheFactory {
  /** Methods are often cached because they are slow, and callers' threads bound them already. */
  private static final Duration LOAD_TIMEOUT = Duration.ofMinutes(5);

  private static final int CONCURRENT_LOADS = 1_000;

  final TieredCacheManager manager;
  final Snapshots snapshots;

  private final Settings settings;
  private final SpringCacheProperties springProperties;

  SpringCacheFactory(
      TieredCacheManager manager, Settings settings, Snapshots snapshots, Environment environment) {
    this.manager = manager;
    this.settings = settings;
    this.snapshots = snapshots;
    this.springProperties = SpringCacheProperties.of(environment);
  }

  SpringCache create(String name, @Nullable TieredCacheCustomizer<?, ?> customizer) {
    boolean strict = settings.flag(name, "strict-reads", false);
    if (customizer != null) {
      return new SpringCache(this, build(customizer), customizer.keyType(), strict, null);
    }
    CacheBuilder<Object, Object> builder = builder(name, Object.class, Object.class);
    BackgroundRefresh refresh =
        settings.flag(name, "refresh-in-background", false)
            ? new BackgroundRefresh(snapshots.workers)
            : null;
    return new SpringCache(
        this,
        refresh == null ? builder.build() : builder.build(refresh),
        Object.class,
        strict,
        refresh);
  }

  @SuppressWarnings("unchecked") // The codecs refuse keys and values of other types.
  private <K, V> TieredCache<Object, Object> build(TieredCacheCustomizer<K, V> customizer) {
    return (TieredCache<Object, Object>)
        customizer
            .build()
            .apply(builder(customizer.name(), customizer.keyType(), customizer.valueType()));
  }

  /**
   * These are Spring's defaults. A time to live means what it says, unless the cache has a loader
   * or asks for a backup. There is no circuit breaker, as it would fail calls that work uncached.
   */
  private <K, V> CacheBuilder<K, V> builder(String name, Class<K> keyType, Class<V> valueType) {
    CacheBuilder<K, V> builder = manager.cache(name, keyType, valueType);
    BuilderAccess.of(builder).keepBackupOnlyWithLoader();
    return settings.configure(
        springProperties
            .applyTo(builder)
            .outageWhen(Outages::includes)
            .circuitBreaker(0, Duration.ZERO)
            .loadTimeout(LOAD_TIMEOUT)
            .maximumConcurrentLoads(CONCURRENT_LOADS));
  }
}
