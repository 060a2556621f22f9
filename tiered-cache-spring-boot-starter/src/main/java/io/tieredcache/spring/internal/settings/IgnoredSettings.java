package io.tieredcache.spring.internal.settings;

import io.tieredcache.spring.internal.compat.OptionalType;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/**
 * Names, at the start, what the application set for another cache and the starter cannot honour.
 */
public final class IgnoredSettings {
  private static final Logger log = LoggerFactory.getLogger(IgnoredSettings.class);

  /** These tune only Spring Data Redis itself. */
  private static final Pattern OF_SPRING_DATA =
      Pattern.compile(
          "springdataredis(lettuce|jedis|clienttype|repositories|listener|clustermax).*");

  private final ApplicationSettings application;
  private final SpringProperties properties;
  private final ConfigurableListableBeanFactory beans;

  public IgnoredSettings(
      ApplicationSettings application,
      Environment environment,
      ConfigurableListableBeanFactory beans) {
    this.application = application;
    this.properties = SpringProperties.ofServers(environment);
    this.beans = beans;
  }

  public void warnOfConnections() {
    // Redisson's own starter makes its client from Spring's keys.
    boolean springDataReads = OptionalType.SPRING_DATA_REDIS.isPresent(beans.getBeanClassLoader());
    if (application.usesSpringsRedis()) {
      warn(
          unknown(RedisProperties.PREFIX, RedisProperties.KEYS)
              .filter(
                  name ->
                      !springDataReads
                          || !OF_SPRING_DATA.matcher(SpringProperties.lettersOf(name)).matches()),
          "Of spring.data.redis, it reads " + RedisProperties.KEYS);
    } else if (!springDataReads && !application.hasClient()) {
      warn(unknown(RedisProperties.PREFIX, List.of()), "tieredcache.redis takes their place");
    }
    if (!application.hasClient()) {
      warn(unknown("spring.redis", List.of()), "It reads spring.data.redis or tieredcache.redis");
    }
    warn(
        Stream.of("spring.tieredcache", "spring.jpa.properties.tieredcache")
            .flatMap(prefix -> unknown(prefix, List.of())),
        "Its keys begin with tieredcache, also for Hibernate");
  }

  public void warnOfCaches() {
    List<String> known = new ArrayList<>(SpringCacheProperties.KEYS);
    if (application.usesKeyPrefix()) {
      known.add("redis.key-prefix");
    }
    String remedy = "Set lifetimes and sizes below tieredcache.defaults or tieredcache.caches.NAME";
    warn(unknown(SpringCacheProperties.PREFIX, known), remedy);
    if (!ClassUtils.isPresent("com.alicp.jetcache.Cache", beans.getBeanClassLoader())) {
      warn(unknown("jetcache", List.of()), remedy);
    }
    warn(
        Stream.of(OptionalType.JCACHE_CUSTOMIZER, OptionalType.OTHER_PROVIDERS_CONFIGURATION)
            .flatMap(type -> type.beanNames(beans).stream())
            .map(name -> "the bean " + name),
        remedy);
  }

  private Stream<String> unknown(String prefix, List<String> keys) {
    List<String> known =
        keys.stream().map(key -> SpringProperties.lettersOf(prefix + key)).toList();
    return properties.namesBelow(prefix).stream()
        .filter(name -> !known.contains(SpringProperties.lettersOf(name)));
  }

  private static void warn(Stream<String> ignored, String remedy) {
    String names = ignored.sorted().collect(Collectors.joining(", "));
    if (!names.isEmpty()) {
      log.warn("Tiered Cache ignores {}. {}", names, remedy);
    }
  }
}
