package io.tieredcache.benchmarks.hibernate;

import io.tieredcache.benchmarks.peers.Servers;
import java.util.Map;
import org.hibernate.boot.registry.StandardServiceRegistry;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.redisson.hibernate.RedissonRegionFactory;

/** A second-level cache, with the query cache on. */
enum Provider {
  OURS("ours"),
  REDISSON("redisson"),
  /** Private to each JVM, so it is a ceiling on speed and no option for a cluster. */
  CAFFEINE("local-caffeine"),
  NONE("no-cache");

  private static final String FACTORY = "hibernate.cache.region.factory_class";
  private static final String QUERY_CACHE = "hibernate.cache.use_query_cache";

  final String label;

  Provider(String label) {
    this.label = label;
  }

  Map<String, Object> properties(Servers servers, String namespace) {
    return switch (this) {
      case OURS ->
          Map.of(
              FACTORY,
              "tiered",
              QUERY_CACHE,
              "true",
              "tieredcache.namespace",
              namespace,
              "tieredcache.redis",
              servers.redis(),
              "tieredcache.redis-timeout",
              "10s",
              "tieredcache.kafka",
              servers.kafka());
      case REDISSON ->
          Map.of(
              FACTORY,
              new RedissonRegions(servers.redis()),
              QUERY_CACHE,
              "true",
              "hibernate.cache.region_prefix",
              namespace);
      case CAFFEINE ->
          Map.of(
              FACTORY,
              "jcache",
              QUERY_CACHE,
              "true",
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

    private final String address;

    RedissonRegions(String address) {
      this.address = address;
    }

    @Override
    @SuppressWarnings("rawtypes") // As Redisson declares it.
    protected RedissonClient createRedissonClient(StandardServiceRegistry registry, Map settings) {
      Config config = new Config();
      config.useSingleServer().setAddress(address).setTimeout(10_000);
      return Redisson.create(config);
    }
  }
}
