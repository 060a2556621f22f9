package io.tieredcache.benchmarks.peers;

import java.time.Duration;
import java.util.Map;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/**
 * Where a node connects.
 *
 * @param redis a {@code redis://} URI
 * @param kafka the bootstrap servers, which only Tiered Cache uses; empty for none
 */
public record Servers(String redis, String kafka) {
  /** Patient, since a call that gave up on Redis could take an outage path, and be timed. */
  public static final Duration REDIS_TIMEOUT = Duration.ofSeconds(10);

  /** Returns the settings by which an adapter of Tiered Cache connects. */
  public Map<String, String> settings(String namespace) {
    return Map.ofEntries(
        Map.entry("tieredcache.namespace", namespace),
        Map.entry("tieredcache.redis", redis),
        Map.entry("tieredcache.redis-timeout", REDIS_TIMEOUT.toString()),
        Map.entry("tieredcache.kafka", kafka));
  }

  /** Connects a Redisson client, which the caller shuts down. */
  public RedissonClient redisson(Config config) {
    config.useSingleServer().setAddress(redis).setTimeout((int) REDIS_TIMEOUT.toMillis());
    return Redisson.create(config);
  }
}
