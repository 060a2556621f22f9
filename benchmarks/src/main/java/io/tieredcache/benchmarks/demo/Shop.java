package io.tieredcache.benchmarks.demo;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.CacheBuilder;
import io.tieredcache.Health;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.kafka.KafkaBus;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** The nodes. They share this JVM, but only Redis, Kafka and the database connect them. */
final class Shop implements AutoCloseable {
  private final List<TieredCacheManager> nodes = new ArrayList<>();
  private final RedisServer redis;
  private final KafkaServer kafka;
  private final Consumer<TieredCacheManager> onStart;

  Shop(RedisServer redis, KafkaServer kafka, Consumer<TieredCacheManager> onStart) {
    this.onStart = onStart;
    this.redis = redis;
    this.kafka = kafka;
    for (int i = 0; i < 3; i++) {
      addNode();
    }
  }

  @CanIgnoreReturnValue
  TieredCacheManager addNode() {
    TieredCacheManager node =
        TieredCacheManager.builder("shop")
            .nodeName("node " + (char) ('A' + nodes.size()))
            .redis(redis.uri())
            .redisTimeout(Duration.ofSeconds(2)) // nodes and servers share a few cores
            .bus(KafkaBus.create(kafka.bootstrapServers()))
            .build();
    nodes.add(node);
    onStart.accept(node);
    return node;
  }

  TieredCacheManager node(int index) {
    return nodes.get(index);
  }

  /** Builds the same cache on each node. */
  List<TieredCache<Long, Product>> caches(
      String name, Function<CacheBuilder<Long, Product>, TieredCache<Long, Product>> build) {
    return nodes.stream()
        .map(node -> build.apply(node.cache(name, Long.class, Product.class)))
        .toList();
  }

  /** Returns whether no node reports trouble with any of these parts. */
  boolean isWell(Health.Part... parts) {
    List<Health.Part> watched = List.of(parts);
    return nodes.stream()
        .flatMap(node -> node.health().problems().stream())
        .noneMatch(problem -> watched.contains(problem.part()));
  }

  long eventsFromKafka() {
    return nodes.stream().mapToLong(node -> node.stats().eventsApplied()).sum();
  }

  @Override
  public void close() {
    nodes.forEach(TieredCacheManager::close);
  }
}
