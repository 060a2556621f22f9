package io.tieredcache.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.testkit.KafkaServer;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.springframework.cache.annotation.Cacheable;

class FollowedRowsTest {
  private static final Duration PATIENCE = Duration.ofSeconds(90);
  private static final String UPDATE =
      """
      {"op":"u","source":{"connector":"postgresql","schema":"public","table":"products"},
       "before":null,"after":{"id":42}}""";

  static class Catalog {
    private final AtomicInteger loads = new AtomicInteger();

    @Cacheable("products")
    public int find(int id) {
      return loads.incrementAndGet();
    }
  }

  @Test
  void settingsAloneMakeARowEndAnAnnotatedMethodsEntry() {
    String topic = "shop-" + UUID.randomUUID();
    String brokers = KafkaServer.shared().bootstrapServers();
    KafkaServer.shared().createTopic(topic, 1);
    Apps.with(Catalog.class)
        .withPropertyValues(
            "tieredcache.debezium-kafka=" + brokers,
            "tieredcache.debezium-topics=" + topic,
            "tieredcache.caches.products.follow=products key id")
        .run(
            app -> {
              TieredCacheManager manager = app.getBean(TieredCacheManager.class);
              assertThat(manager.caches()).extracting(TieredCache::name).contains("products");
              await().atMost(PATIENCE).until(() -> manager.health().isHealthy());
              Catalog catalog = app.getBean(Catalog.class);
              int changed = catalog.find(42);
              int other = catalog.find(43);

              StringSerializer text = new StringSerializer();
              try (var producer =
                  new KafkaProducer<>(Map.of("bootstrap.servers", brokers), text, text)) {
                producer.send(new ProducerRecord<>(topic, "{\"id\":42}", UPDATE));
              }

              await().atMost(PATIENCE).until(() -> catalog.find(42) != changed);
              assertThat(catalog.find(43)).isEqualTo(other);
            });
  }

  @Test
  void aTestWithoutServersStillStarts() {
    Apps.with(Catalog.class)
        .withPropertyValues("tieredcache.caches.products.follow=products key id")
        .run(app -> assertThat(app.getBean(Catalog.class).find(1)).isOne());
  }
}
