package io.tieredcache.jcache;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.CacheTransaction;
import io.tieredcache.TieredCacheManager;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The standard's calls inside a transaction of the node. */
class TransactionTest extends TwoNodes {
  private static final Set<String> KEYS = Set.of("put", "bulk", "removed", "invoked", "loaded");

  private final Database database = new Database();

  private static CacheTransaction begin() {
    return nodeA.unwrap(TieredCacheManager.class).beginTransaction();
  }

  private Map<String, Integer> shared() {
    sync();
    return tiered(b).getAllPresent(KEYS);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void whatPassesThroughTheOriginWaitsForTheCommit(boolean commits) {
    create(database.readThrough(database.writeThrough(numbers())));
    Map<String, Integer> before = Map.of("put", 1, "removed", 1, "invoked", 1);
    a.putAll(before);
    database.rows.put("loaded", 2);
    Map<String, Integer> after = Map.of("put", 2, "bulk", 2, "invoked", 2, "loaded", 2);

    try (CacheTransaction tx = begin()) {
      assertThat(a.getAndPut("put", 2)).isEqualTo(1);
      a.putAll(Map.of("bulk", 2));
      assertThat(a.remove("removed")).isTrue();
      a.invoke(
          "invoked",
          (entry, arguments) -> {
            entry.setValue(entry.getValue() + 1);
            return null;
          });
      assertThat(a.getAll(KEYS)).isEqualTo(after).isEqualTo(database.rows);
      assertThat(shared()).isEqualTo(before);
      if (commits) {
        tx.commit(() -> {});
      }
    }
    assertThat(shared()).isEqualTo(commits ? after : before);
  }

  @Test
  void withoutAnOriginAConditionalCallStaysAtomic() {
    create(numbers());
    a.put("removed", 1);
    try (CacheTransaction unused = begin()) {
      assertThat(a.remove("removed")).isTrue();
      assertThat(a.containsKey("removed")).isFalse();
      assertThat(a.putIfAbsent("put", 1)).isTrue();
      assertThat(b.putIfAbsent("put", 2)).isFalse();
    }
    assertThat(shared()).isEqualTo(Map.of("removed", 1, "put", 1));
  }

  @Test
  void destroyingACacheDoesNotWait() {
    create(numbers());
    a.put("put", 1);
    try (CacheTransaction tx = begin()) {
      nodeA.destroyCache(name);
      Nodes.sync(b);
      assertThat(b.get("put")).isNull();
      tx.commit(() -> {});
    }
  }
}
