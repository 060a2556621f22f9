package io.tieredcache.spring.internal.settings;

import io.tieredcache.spring.internal.compat.OptionalType;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.ClassUtils;

/**
 * Names, at the start, what the application set for another cache and the starter cannot honour.
 */
public record IgnoredSettings(ApplicationSettings application) {
  private static final Logger log = LoggerFactory.getLogger(IgnoredSettings.class);

  /** These tune only Spring Data Redis itself. */
  private static final Pattern OF_SPRING_DATA =
      Pattern.compile(
          "springdataredis(lettuce|jedis|clienttype|repositories|listener|clustermax).*");

  public void warnOfConnections() {
    // Redisson's own starter makes its client from Spring's keys.
    boolean springDataReads =
        OptionalType.SPRING_DATA_REDIS.isPresent(application.beans.getBeanClassLoader());
    if (application.usesSpringsRedis()) {
      warn(
          unknown(RedisProperties.PREFIX, RedisProperties.KEYS.split(", "))
              .filter(
                  name ->
                      !springDataReads
                          || !OF_SPRING_DATA.matcher(SpringProperties.lettersOf(name)).matches()),
          "Of spring.data.redis, it reads " + RedisProperties.KEYS);
    } else if (!springDataReads && !application.hasClient) {
      warn(unknown(RedisProperties.PREFIX), "tieredcache.redis takes their place");
    }
    if (!application.hasClient) {
      warn(unknown("spring.redis"), "It reads spring.data.redis or tieredcache.redis");
    }
    warn(
        Stream.of("spring.tieredcache", "spring.jpa.properties.tieredcache")
            .flatMap(prefix -> unknown(prefix)),
        "Its keys begin with tieredcache, also for Hibernate");
  }

  public void warnOfCaches() {
    String known =
        SpringCacheProperties.KEYS + (application.usesKeyPrefix() ? ", redis.key-prefix" : "");
    String remedy = "Set lifetimes and sizes below tieredcache.defaults or tieredcache.caches.NAME";
    warn(unknown(SpringCacheProperties.PREFIX, known.split(", ")), remedy);
    if (!ClassUtils.isPresent("com.alicp.jetcache.Cache", application.beans.getBeanClassLoader())) {
      warn(unknown("jetcache"), remedy);
    }
    warn(
        Stream.of(OptionalType.JCACHE_CUSTOMIZER, OptionalType.OTHER_PROVIDERS_CONFIGURATION)
            .flatMap(type -> type.beanNames(application.beans).stream())
            .map(name -> "the bean " + name),
        remedy);
  }

  private Stream<String> unknown(String prefix, String... keys) {
    List<String> known =
        Stream.of(keys).map(key -> SpringProperties.lettersOf(prefix + key)).toList();
    return application.serverProperties.namesBelow(prefix).stream()
        .filter(name -> !known.contains(SpringProperties.lettersOf(name)));
  }

  private static void warn(Stream<String> ignored, String remedy) {
    String names = ignored.sorted().collect(Collectors.joining(", "));
    if (!names.isEmpty()) {
      log.warn("Tiered Cache ignores {}. {}", names, remedy);
    }
  }
}
