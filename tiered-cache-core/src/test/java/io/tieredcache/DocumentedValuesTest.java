package io.tieredcache;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.json.JsonCodec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The examples in the pages on keys and values, metrics and testing. */
class DocumentedValuesTest {
  record Product(String name) {}

  @AutoClose private final TieredCacheManager caches = TieredCacheManager.builder("shop").build();

  @Test
  void recordsAreKeysAndValues() {
    // docs:start keys-and-values
    record OrderKey(String tenant, long id) {}
    record Order(String customer, List<String> items) {}

    TieredCache<OrderKey, Order> orders =
        caches.cache("orders", OrderKey.class, Order.class).build();
    orders.put(new OrderKey("acme", 7), new Order("Ada", new ArrayList<>(List.of("Lamp"))));

    orders.get(new OrderKey("acme", 7)).items().clear(); // This alters a copy.
    assertThat(orders.get(new OrderKey("acme", 7)).items()).containsExactly("Lamp");
    // docs:end
  }

  @Test
  void json() {
    // docs:start json-codec
    TieredCache<Long, Product> products =
        caches.cache("products", Long.class, Product.class).codec(new JsonCodec<>()).build();
    // docs:end
    products.put(1L, new Product("Lamp"));
    assertThat(products.get(1L)).isEqualTo(new Product("Lamp"));
  }

  @Test
  void statistics() {
    TieredCache<Long, Integer> prices =
        caches.cache("prices", Long.class, Integer.class).build(id -> 10);
    // docs:start stats
    prices.get(42L); // A miss, which runs the loader.
    prices.get(42L); // A hit in L1.

    CacheStats stats = prices.stats();
    assertThat(stats.hitRate()).isEqualTo(0.5);
    assertThat(stats.loads()).isEqualTo(1);
    // docs:end
  }

  @Test
  void expiryWithoutSleeping() {
    Map<Long, Integer> database = new ConcurrentHashMap<>(Map.of(42L, 10));
    // docs:start fake-time
    FakeTime time = new FakeTime();
    try (TieredCacheManager manager = TieredCacheManager.builder("test").timekeeper(time).build()) {
      TieredCache<Long, Integer> prices =
          manager
              .cache("prices", Long.class, Integer.class)
              .timeToLive(Duration.ofMinutes(10))
              .backup(Backup.off())
              .build(database::get);
      assertThat(prices.get(42L)).isEqualTo(10);
      database.put(42L, 12);

      time.advance(Duration.ofMinutes(8));
      assertThat(prices.get(42L)).isEqualTo(10);
      time.advance(Duration.ofMinutes(2));
      assertThat(prices.get(42L)).isEqualTo(12);
    }
    // docs:end
  }
}
