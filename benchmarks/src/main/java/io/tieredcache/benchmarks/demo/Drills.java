package io.tieredcache.benchmarks.demo;

import static io.tieredcache.benchmarks.demo.Narrator.expect;
import static io.tieredcache.benchmarks.demo.Narrator.say;
import static io.tieredcache.benchmarks.demo.Narrator.show;

import io.tieredcache.TieredCache;
import io.tieredcache.benchmarks.monitor.Prometheus;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Outages that last until their alert fires, while customers read on. Those of the scenes are too
 * short to wake anybody.
 */
final class Drills {
  /** Longer than the five minutes for which an alert remembers a single event. */
  private static final Duration PATIENCE = Duration.ofMinutes(7);

  private final Prometheus prometheus;
  private final Database database;
  private final RedisServer redis;
  private final KafkaServer kafka;
  private final List<TieredCache<Long, Product>> shelves;

  Drills(
      Prometheus prometheus, Shop shop, Database database, RedisServer redis, KafkaServer kafka) {
    this.prometheus = prometheus;
    this.database = database;
    this.redis = redis;
    this.kafka = kafka;
    this.shelves =
        shop.caches(
            "shelf", cache -> cache.timeToLive(Duration.ofSeconds(2)).build(database::find));
  }

  void run() throws Exception {
    await("Prometheus scrapes every node", prometheus::scrapesAll);

    say("One of the scenes left a stale entry, which the auditor found.");
    awaitFiring("TieredCacheStaleEntries");

    say("A script writes nonsense to the topic.");
    produce("nonsense");
    awaitFiring("TieredCacheEventsSkipped");

    say("The database stops, and comes back.");
    browse();
    database.stop();
    awaitFiring("TieredCacheOriginDown");
    database.restart();
    awaitCleared("TieredCacheOriginDown");

    say("Redis runs out of memory, and gets more.");
    redis.command("CONFIG", "SET", "maxmemory", "1");
    awaitFiring("TieredCacheRedisFull");
    redis.command("CONFIG", "SET", "maxmemory", "0");
    awaitCleared("TieredCacheRedisFull");

    say("Kafka is killed, and then Redis. Both come back.");
    // A replay from an older snapshot would count the nonsense again.
    redis.command("SAVE");
    kafka.kill();
    awaitFiring("TieredCacheKafkaDown");
    expect(!prometheus.firing().contains("TieredCacheChangesFail"), "changes work without Kafka");
    redis.kill();
    awaitFiring("TieredCacheRedisDown");
    awaitFiring("TieredCacheChangesFail");
    kafka.restart();
    awaitCleared("TieredCacheKafkaDown");
    awaitCleared("TieredCacheChangesFail");
    redis.restart();
    awaitCleared("TieredCacheRedisDown");

    say("The alerts on single events clear five minutes after the event.");
    awaitCleared("TieredCacheStaleEntries");
    awaitCleared("TieredCacheEventsSkipped");
  }

  private void awaitFiring(String alert) throws Exception {
    await(alert + " fires", () -> prometheus.firing().contains(alert));
  }

  private void awaitCleared(String alert) throws Exception {
    await(alert + " clears", () -> !prometheus.firing().contains(alert));
  }

  private void await(String claim, Callable<Boolean> condition) throws Exception {
    long start = System.nanoTime();
    while (!condition.call()) {
      expect(System.nanoTime() - start < PATIENCE.toNanos(), claim);
      browse();
      Thread.sleep(500);
    }
    show("%s after %d s", claim, Duration.ofNanos(System.nanoTime() - start).toSeconds());
  }

  private void browse() {
    shelves.forEach(node -> Traffic.browse(node, 50));
  }

  private void produce(String value) throws Exception {
    Map<String, Object> properties = Map.of("bootstrap.servers", kafka.bootstrapServers());
    try (KafkaProducer<String, String> producer =
        new KafkaProducer<>(properties, new StringSerializer(), new StringSerializer())) {
      producer.send(new ProducerRecord<>("tiered-cache.shop", value)).get();
    }
  }
}
