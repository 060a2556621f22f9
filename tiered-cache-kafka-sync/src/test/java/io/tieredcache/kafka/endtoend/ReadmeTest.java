package io.tieredcache.kafka.endtoend;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.kafka.KafkaBus;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReadmeTest {
  record Product(long id, int price) {}

  static final class Repository {
    private final Map<Long, Product> rows = new HashMap<>();

    Product find(long id) {
      return rows.get(id);
    }

    void save(Product product) {
      rows.put(product.id(), product);
    }
  }

  @Test
  void firstExample() {
    String redisUri = RedisServer.shared().uri();
    String kafkaServers = KafkaServer.shared().bootstrapServers();
    Repository repository = new Repository();
    repository.save(new Product(42, 10));
    // docs:start readme
    try (TieredCacheManager caches =
        TieredCacheManager.builder("shop")
            .redis(redisUri) // such as redis://localhost:6379
            .bus(KafkaBus.create(kafkaServers)) // optional
            .build()) {
      TieredCache<Long, Product> products =
          caches
              .cache("products", Long.class, Product.class)
              .timeToLive(Duration.ofMinutes(10))
              .build(repository::find);
      Product product = products.get(42L); // from this JVM, Redis or the database
      repository.save(new Product(42, product.price() + 1));
      products.invalidate(42L); // after the commit; reaches every node
    }
    // docs:end

    try (TieredCacheManager other = TieredCacheManager.builder("shop").redis(redisUri).build()) {
      assertThat(
              other.cache("products", Long.class, Product.class).build(repository::find).get(42L))
          .isEqualTo(new Product(42, 11));
    }
  }
}
