package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The examples of the pages on guards, calls and metrics. */
class GuardExamplesTest {
  private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

  @RegisterExtension final Nodes nodes = new Nodes();
  private final TieredCacheManager manager = nodes.start();
  private final Products products = new Products();

  private static final class Products {
    final Map<Long, String> rows = new ConcurrentHashMap<>(Map.of(1L, "tea", 2L, "cup"));

    String name(long id) {
      return rows.get(id);
    }

    Map<Long, String> names(Set<Long> ids) {
      return ids.stream().filter(rows::containsKey).collect(toMap(identity(), rows::get));
    }

    CompletableFuture<String> nameAsync(long id) {
      return completedFuture(name(id));
    }

    Stream<Long> allIds() {
      return rows.keySet().stream();
    }

    void insert(long id, String name) {
      rows.put(id, name);
    }
  }

  @Test
  void penetration() {
    // docs:start penetration
    TieredCache<Long, String> names =
        manager
            .cache("names", Long.class, String.class)
            .keyValidator(id -> id > 0)
            .bloomGuard(BloomGuard.of(1_000_000, products::allIds))
            .build(products::name);

    products.insert(3L, "pot");
    names.invalidate(3L); // Announces the key to all nodes.
    // docs:end
    eventually(() -> assertThat(names.lookupIfPresent(4L).source()).isEqualTo(Lookup.Source.GUARD));
    assertThat(names.get(3L)).isEqualTo("pot");
  }

  @Test
  void breakdown() {
    List<Long> progress = new ArrayList<>();
    // docs:start breakdown
    TieredCache<Long, String> names =
        manager
            .cache("names", Long.class, String.class)
            .timeToLive(Duration.ofMinutes(10))
            .refreshAhead(Duration.ofMinutes(1))
            .buildBulk(products::names);

    try (Stream<Long> ids = products.allIds()) {
      names.warmUp(ids, 5_000, progress::add); // At most 5,000 keys a second.
    }
    // docs:end
    assertThat(progress).containsExactly(2L);
    assertThat(names.getIfPresent(1L)).isEqualTo("tea");
  }

  @Test
  void avalanche() {
    // docs:start avalanche
    TieredCache<Long, String> names =
        manager
            .cache("names", Long.class, String.class)
            .jitter(Jitter.spread(0.3))
            .maximumConcurrentLoads(16)
            .maximumLoadsPerSecond(200)
            .loadTimeout(Duration.ofSeconds(5))
            .fallback((id, failure) -> "unavailable")
            .buildBulk(products::names);
    // docs:end
    BulkLoader<Long, String> down =
        ids -> {
          throw new SQLException("refused");
        };
    assertThat(names.getAll(List.of(1L), down)).containsEntry(1L, "unavailable");
    assertThat(names.get(1L)).isEqualTo("tea");
  }

  @Test
  void bulk() {
    // docs:start bulk
    TieredCache<Long, String> names =
        manager.cache("names", Long.class, String.class).buildBulk(products::names);

    Map<Long, String> found = names.getAll(List.of(1L, 2L, 99L)); // One query.
    // docs:end
    assertThat(found).containsOnlyKeys(1L, 2L);
    assertThat(names.stats().loads()).isOne();
  }

  @Test
  void async() {
    // docs:start async
    AsyncTieredCache<Long, String> names =
        manager.cache("names", Long.class, String.class).buildAsync(products::nameAsync).async();

    CompletableFuture<String> name = names.get(1L);
    // docs:end
    assertThat(name.join()).isEqualTo("tea");
  }

  @Test
  void atomic() {
    // docs:start atomic
    TieredCache<Long, Integer> stock =
        manager.cache("stock", Long.class, Integer.class).neverExpire().build();

    stock.putIfAbsent(1L, 1_000);
    Integer left = stock.compute(1L, (id, count) -> take(count));
    // docs:end
    assertThat(left).isEqualTo(999);
  }

  private static int take(int count) {
    return count - 1;
  }

  @Test
  void contextAndListener() {
    List<CacheEvent<Long>> events = new CopyOnWriteArrayList<>();
    // docs:start context
    TieredCache<Long, String> names =
        manager
            .cache("names", Long.class, String.class)
            .context(
                TENANT::get,
                (tenant, task) -> {
                  TENANT.set(tenant);
                  try {
                    task.run();
                  } finally {
                    TENANT.remove();
                  }
                })
            .listener(events::add)
            .build(products::name);
    // docs:end
    assertThat(names.async().refresh(1L).join()).isEqualTo("tea");
    eventually(() -> assertThat(events).hasSize(1));
  }
}
