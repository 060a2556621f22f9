package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.Lookup.Source;
import io.tieredcache.Nodes.Store;
import io.tieredcache.ValuesTest.Product;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.redisson.config.Config;

/** The examples of docs/guide.md. */
class GuideTest {
  private static final Product TEA = new Product(42, "tea");

  @RegisterExtension final Nodes nodes = new Nodes();
  private final Repository repository = new Repository();

  private static final class Repository {
    private final Map<Long, Product> rows = new ConcurrentHashMap<>(Map.of(42L, TEA));

    Product find(long id) {
      return rows.get(id);
    }

    void save(Product product) {
      rows.put(product.id(), product);
    }
  }

  @Test
  void connectingWithAConfig() {
    try (RedisServer redis = RedisServer.start()) {
      String address = redis.uri();
      // docs:start guide-config
      Config config = new Config();
      config.useSingleServer().setAddress(address); // or useSentinelServers(), useClusterServers()
      TieredCacheManager caches =
          TieredCacheManager.builder("shop")
              .redis(config)
              .redisTimeout(Duration.ofSeconds(2))
              .build();
      // docs:end
      try (caches) {
        eventually(() -> assertThat(redis.command("EXISTS", "tc:{shop}")).isEqualTo(1L));
      }
    }
  }

  @Test
  void readingAndChanging() {
    TieredCacheManager caches = nodes.start();
    // docs:start guide-read
    TieredCache<Long, Product> products =
        caches
            .cache("products", Long.class, Product.class)
            .timeToLive(Duration.ofMinutes(10))
            .maximumSize(100_000)
            .build(repository::find);

    Product product = products.get(42L); // null: there is no such product
    Lookup<Product> lookup = products.lookup(42L); // value(), source() and age()
    // docs:end
    assertThat(product).isEqualTo(TEA);
    assertThat(lookup.source()).isEqualTo(Source.L1);

    // docs:start guide-change
    repository.save(new Product(42, "green tea")); // commits
    products.invalidate(42L);
    // docs:end

    // docs:start guide-sync
    caches.sync();
    Product current = products.get(42L);
    // docs:end
    assertThat(current.name()).isEqualTo("green tea");
  }

  @Test
  void genericValues() {
    TieredCacheManager caches = nodes.start(Store.IN_PROCESS);
    // docs:start guide-generic
    TieredCache<String, List<Product>> searches =
        caches.cache("searches", String.class, new ValueType<List<Product>>() {}).build();

    List<Product> found = searches.get("tea", words -> List.of(repository.find(42)));
    // docs:end
    assertThat(found).containsExactly(TEA);
  }

  @Test
  void lifetimes() {
    FakeTime time = new FakeTime();
    TieredCacheManager caches = nodes.start(time);
    // docs:start guide-lifetimes
    TieredCache<Long, Product> products =
        caches
            .cache("products", Long.class, Product.class)
            .timeToLive(Duration.ofMinutes(10))
            .jitter(Jitter.spread(0.3))
            .backup(Backup.permanent().servedFor(Duration.ofMinutes(5)).keptFor(Duration.ofDays(7)))
            .nullTimeToLive(Duration.ofSeconds(30))
            .build(repository::find);
    // docs:end
    products.put(42L, TEA);

    time.jump(Duration.ofMinutes(6));
    assertThat(products.lookup(42L).source()).isEqualTo(Source.L1);
    time.jump(Duration.ofMinutes(12));
    assertThat(products.lookup(42L).source()).isEqualTo(Source.ORIGIN);
  }

  @Test
  void weightAndSharing() {
    TieredCacheManager caches = nodes.start(Store.IN_PROCESS);
    // docs:start guide-weight
    TieredCache<String, byte[]> images =
        caches
            .cache("images", String.class, byte[].class)
            .maximumWeight(256 << 20)
            .shareValues()
            .build();
    // docs:end
    images.put("logo", new byte[100]);

    assertThat(images.get("logo")).isSameAs(images.get("logo"));
  }

  @Test
  void aRuleForOutages() {
    FakeTime time = new FakeTime();
    TieredCacheManager caches = nodes.start(time);
    Catalog catalog =
        id -> {
          throw new ServiceUnavailable();
        };
    // docs:start guide-outage
    TieredCache<Long, Product> products =
        caches
            .cache("products", Long.class, Product.class)
            .outageWhen(e -> LoadException.isOutage(e) || e instanceof ServiceUnavailable)
            .build(catalog::find);
    // docs:end
    products.put(42L, TEA);
    time.jump(Duration.ofDays(1));

    assertThat(products.get(42L)).isEqualTo(TEA);
  }

  private interface Catalog {
    Product find(long id);
  }

  private static final class ServiceUnavailable extends RuntimeException {}
}
