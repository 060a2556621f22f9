package io.tieredcache.benchmarks.guards;

import io.tieredcache.CacheBuilder;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.benchmarks.peers.TieredNode;
import io.tieredcache.kafka.KafkaBus;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Nodes in this JVM, each with its own L1 and its own connections. */
final class Cluster implements AutoCloseable {
  static final int NODES = 4;

  /** Servers and nodes share the cores, and a stall of the machine is not the outage under test. */
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private final List<TieredCacheManager> nodes;
  private int caches;

  Cluster(RedisServer redis, KafkaServer kafka) {
    KafkaBus bus =
        KafkaBus.create(
            Map.of(
                "bootstrap.servers", kafka.bootstrapServers(),
                "request.timeout.ms", String.valueOf(TIMEOUT.toMillis())));
    nodes =
        Stream.generate(
                () ->
                    TieredCacheManager.builder("guards")
                        .redis(redis.uri())
                        .redisTimeout(TIMEOUT)
                        .bus(bus)
                        .build())
            .limit(NODES)
            .toList();
    nodes.forEach(TieredNode::awaitHealth);
  }

  /** Builds a new cache on each node. */
  List<TieredCache<Long, Long>> newCache(
      Function<CacheBuilder<Long, Long>, TieredCache<Long, Long>> build) {
    String name = "rows" + caches++;
    List<TieredCache<Long, Long>> built =
        nodes.stream().map(node -> build.apply(node.cache(name, Long.class, Long.class))).toList();
    nodes.forEach(TieredNode::awaitHealth);
    return built;
  }

  /** Closes the caches, so that their background work does not disturb the next row. */
  static void discard(List<TieredCache<Long, Long>> caches) {
    caches.forEach(cache -> CacheAccess.of(cache).close());
  }

  @Override
  public void close() {
    nodes.forEach(TieredCacheManager::close);
  }
}
