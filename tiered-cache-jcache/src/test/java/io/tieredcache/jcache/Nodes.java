package io.tieredcache.jcache;

import io.tieredcache.TieredCacheManager;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import javax.cache.Cache;
import javax.cache.CacheManager;

/** Managers on the shared Redis and Kafka. */
final class Nodes {
  private Nodes() {}

  /** Returns the settings of a fresh namespace, with timeouts that a busy machine can keep. */
  static Map<String, String> settings() {
    return new HashMap<>(
        Map.of(
            "tieredcache.redis",
            RedisServer.shared().uri(),
            "tieredcache.redis-timeout",
            "10s",
            "tieredcache.kafka",
            KafkaServer.shared().bootstrapServers(),
            "tieredcache.kafka-properties.request.timeout.ms",
            "20000",
            "tieredcache.namespace",
            "test-" + UUID.randomUUID()));
  }

  /** Starts a node. Each has a provider of its own, as it would in its own JVM. */
  static CacheManager start(Map<String, String> settings) {
    Properties properties = new Properties();
    properties.putAll(settings);
    return new TieredCachingProvider().getCacheManager(null, null, properties);
  }

  static void sync(Cache<?, ?> cache) {
    cache.getCacheManager().unwrap(TieredCacheManager.class).sync();
  }
}
