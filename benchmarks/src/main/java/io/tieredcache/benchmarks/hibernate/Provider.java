package io.tieredcache.benchmarks.hibernate;

import com.google.common.collect.ImmutableMap;
import io.tieredcache.benchmarks.peers.Servers;
import java.util.Map;
import org.hibernate.boot.registry.StandardServiceRegistry;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.redisson.hibernate.RedissonRegionFactory;

/** A second-level cache. */
enum Provider {
  OURS("ours"),
  REDISSON("redisson"),
  /** Private to each JVM, so it is a ceiling on speed and no option for a cluster. */
  CAFFEINE("local-caffeine"),
  NONE("no-cache");

  private static final String FACTORY = "hibernate.cache.region.factory_class";

  final String label;

  Provider(String label) {
    this.label = label;
  }

  Map<String, Object> properties(Servers servers, String namespace) {
    return switch (this) {
      case OURS ->
          ImmutableMap.<String, Object>builder()
              .put(FACTORY, "tiered")
              .putAll(servers.settings(namespace))
              .buildOrThrow();
      case REDISSON ->
          Map.of(FACTORY, new RedissonRegions(servers), "hibernate.cache.region_prefix", namespace);
      case CAFFEINE ->
          Map.of(
              FACTORY,
              "jcache",
              "hibernate.javax.cache.missing_cache_strategy",
              "create",
              "hibernate.javax.cache.provider",
              "com.github.benmanes.caffeine.jcache.spi.CaffeineCachingProvider");
      case NONE -> Map.of("hibernate.cache.use_second_level_cache", "false");
    };
  }

  /** Redisson's factory as it is, but for an address in place of a file. */
  private static final class RedissonRegions extends RedissonRegionFactory {
    private static final long serialVersionUID = 1;

    private final transient Servers servers;

    RedissonRegions(Servers servers) {
      this.servers = servers;
    }

    @Override
    @SuppressWarnings("rawtypes") // As Redisson declares it.
    protected RedissonClient createRedissonClient(StandardServiceRegistry registry, Map settings) {
      return servers.redisson(new Config());
    }
  }
}
