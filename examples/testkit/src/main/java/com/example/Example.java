package com.example;

import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.kafka.KafkaBus;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.util.concurrent.atomic.AtomicInteger;

/** What a test of an outage does: it starts a Redis and a Kafka of its own, and kills Redis. */
public final class Example {
  public static void main(String[] args) {
    AtomicInteger price = new AtomicInteger(20);
    try (RedisServer redis = RedisServer.start();
        KafkaServer kafka = KafkaServer.start();
        TieredCacheManager node =
            TieredCacheManager.builder("shop")
                .redis(redis.uri())
                .bus(KafkaBus.create(kafka.bootstrapServers()))
                .build()) {
      TieredCache<Long, Integer> prices =
          node.cache("prices", Long.class, Integer.class).build(id -> price.get());
      assert prices.get(42L) == 20;

      redis.kill();
      price.set(25);
      prices.invalidate(42L);
      assert prices.get(42L) == 25;
      System.out.println("Without Redis, the node reads the new price " + prices.get(42L));
    }
  }
}
