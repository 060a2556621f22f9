package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Nodes.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.Lookup.Source;
import io.tieredcache.Nodes.Store;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What each call does inside a transaction. */
class TransactionTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final Database<Integer, String> database = new Database<>();
  private final FakeTime time = new FakeTime();

  static CacheBuilder<Integer, String> cache(TieredCacheManager node) {
    return node.cache("c", Integer.class, String.class);
  }

  /** Makes a call outside this thread's transaction. */
  static <T> T outside(Callable<T> call) {
    return inBackground(call).join();
  }

  private static Map<Integer, String> shared(TieredCache<Integer, String> cache) {
    return outside(() -> cache.getAllPresent(List.of(1, 2, 3, 4)));
  }

  @ParameterizedTest
  @MethodSource("io.tieredcache.Style#onEachStore")
  void loadsAndChangesShowInsideAtOnceAndOutsideAfterTheCommit(Store store, Style style) {
    TieredCacheManager node = nodes.start(store);
    var cache = style.build(cache(node), database);
    cache.putAll(Map.of(1, "old", 2, "old"));
    for (boolean commits : List.of(false, true)) {
      int queries = database.queries().size();
      try (CacheTransaction tx = node.beginTransaction()) {
        database.set(1, "new");
        database.set(3, "new");
        style.invalidate(cache, 1);
        style.put(cache, 2, "put");

        assertThat(style.getIfPresent(cache, 1)).isNull();
        assertThat(style.get(cache, 1)).isEqualTo("new");
        assertThat(style.get(cache, 2)).isEqualTo("put");
        for (int i = 0; i < 2; i++) {
          assertThat(style.get(cache, 3)).isEqualTo("new");
          assertThat(style.get(cache, 4)).isNull();
        }
        assertThat(database.queries()).hasSize(queries + 3);
        assertThat(shared(cache)).isEqualTo(Map.of(1, "old", 2, "old"));
        if (commits) {
          tx.commit(() -> {});
        }
      }
      assertThat(shared(cache))
          .isEqualTo(commits ? Map.of(2, "put", 3, "new") : Map.of(1, "old", 2, "old"));
      assertThat(cache.lookupIfPresent(4).source()).isEqualTo(commits ? Source.L1 : Source.NONE);
    }
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void aClearHidesAllAndSparesLaterPuts(Store store) {
    TieredCacheManager node = nodes.start(store);
    var cache = cache(node).build();
    var other = node.cache("other", Integer.class, String.class).build();
    cache.put(1, "old");
    other.putAll(Map.of(1, "old", 2, "old"));
    try (CacheTransaction tx = node.beginTransaction()) {
      cache.put(2, "before");
      cache.clear();
      cache.put(3, "after");
      other.invalidate(1);
      assertThat(cache.getAllPresent(List.of(1, 2, 3))).isEqualTo(Map.of(3, "after"));
      assertThat(shared(cache)).isEqualTo(Map.of(1, "old"));
      tx.commit(() -> assertThat(shared(cache)).isEmpty());
    }
    assertThat(shared(cache)).isEqualTo(Map.of(3, "after"));
    assertThat(shared(other)).isEqualTo(Map.of(2, "old"));
  }

  @Test
  void anExpiryKeepsTheBackupAndARefreshEndsIt() {
    TieredCacheManager node = nodes.start(time);
    var cache = cache(node).build(database);
    cache.putAll(Map.of(1, "old", 2, "old"));
    database.set(1, "new");
    database.set(2, "new");
    try (CacheTransaction tx = node.beginTransaction()) {
      cache.expire(1);
      assertThat(cache.get(1)).isEqualTo("new");
      assertThat(cache.refresh(2)).isEqualTo("new");
      assertThat(shared(cache)).isEqualTo(Map.of(1, "old", 2, "old"));
      tx.commit(() -> {});
    }
    database.failWith(new IOException("down"));
    assertThat(cache.lookup(1).source()).isEqualTo(Source.BACKUP);
    assertThat(cache.getIfPresent(2)).isNull();
  }

  @Test
  void aBackupAnswersWhileItsRefreshRunsOutsideTheTransaction() {
    TieredCacheManager node = nodes.start(Store.IN_PROCESS);
    AtomicReference<Thread> loader = new AtomicReference<>();
    var cache =
        cache(node)
            .build(
                key -> {
                  loader.set(Thread.currentThread());
                  return "new";
                });
    cache.put(1, "old");
    cache.expire(1);
    try (CacheTransaction unused = node.beginTransaction()) {
      assertThat(cache.get(1)).isEqualTo("old");
      eventually(() -> assertThat(loader.get()).isNotIn(null, Thread.currentThread()));
    }
    eventually(() -> assertThat(cache.get(1)).isEqualTo("new"));
  }

  @Test
  void inAnOutageOfTheOriginAChangedKeyHasNoBackup() {
    TieredCacheManager node = nodes.start(time);
    var cache = cache(node).build();
    cache.putAll(Map.of(1, "old", 2, "old"));
    time.advance(Duration.ofMinutes(20));
    database.failWith(new SQLException("down"));
    try (CacheTransaction unused = node.beginTransaction()) {
      cache.invalidate(2);
      assertThat(cache.get(1, database)).isEqualTo("old");
      assertThatThrownBy(() -> cache.get(2, database)).isInstanceOf(LoadException.class);
    }
  }

  @Test
  void aPutKeepsItsLifetimeAndTheValueOfItsCall() {
    TieredCacheManager node = nodes.start(time);
    var cache = node.cache("c", Integer.class, new ValueType<List<String>>() {}).build();
    List<String> value = new ArrayList<>(List.of("a"));
    try (CacheTransaction tx = node.beginTransaction()) {
      cache.put(1, value, Duration.ofSeconds(5));
      value.add("b");
      cache.get(1).add("c");
      tx.commit(() -> {});
    }
    assertThat(cache.get(1)).containsExactly("a");
    time.advance(Duration.ofSeconds(6));
    assertThat(cache.get(1)).isNull();
  }

  @Test
  void aRefusedPutThrowsAtOnceAndInvalidatesWithTheCommit() {
    TieredCacheManager node = nodes.start(time);
    var cache = cache(node).build();
    cache.put(1, "old");
    try (CacheTransaction tx = node.beginTransaction()) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> cache.put(1, "new", Duration.ofSeconds(-1)));
      assertThat(shared(cache)).containsKey(1);
      tx.commit(() -> {});
    }
    assertThat(shared(cache)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anAtomicCallTakesEffectAtOnceUnlessTheTransactionChangedItsKey(boolean commits) {
    TieredCacheManager node = nodes.start(time);
    var cache = cache(node).build();
    cache.putAll(Map.of(1, "a", 2, "a"));
    try (CacheTransaction tx = node.beginTransaction()) {
      assertThat(cache.compute(1, (key, value) -> value + "b")).isEqualTo("ab");
      cache.invalidate(2);
      assertThat(cache.putIfAbsent(2, "x")).isNull();
      assertThat(cache.replace(2, "a", "never")).isFalse();
      assertThat(cache.async().compute(2, (key, value) -> value + "y").join()).isEqualTo("xy");
      assertThat(shared(cache)).isEqualTo(Map.of(1, "ab", 2, "a"));
      if (commits) {
        tx.commit(() -> {});
      }
    }
    assertThat(shared(cache)).isEqualTo(Map.of(1, "ab", 2, commits ? "xy" : "a"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anAtomicCallDoesNotSeeAnEntryWhoseTagTheTransactionInvalidated(boolean commits) {
    TieredCacheManager node = nodes.start(Store.IN_PROCESS);
    var cache = TagsTest.tagged(node, "c").build();
    cache.putAll(Map.of(1, "old a", 2, "old a", 3, "old b"));
    try (CacheTransaction tx = node.beginTransaction()) {
      node.invalidateTag("a");
      assertThat(cache.putIfAbsent(1, "new")).isNull();
      assertThat(cache.async().compute(2, (key, value) -> "from-" + value).join())
          .isEqualTo("from-null");
      assertThat(cache.replace(3, "old b", "at-once")).isTrue();
      assertThat(shared(cache)).isEqualTo(Map.of(1, "old a", 2, "old a", 3, "at-once"));
      if (commits) {
        tx.commit(() -> {});
      }
    }
    assertThat(cache.get(1)).isEqualTo(commits ? "new" : "old a");
    assertThat(cache.get(2)).isEqualTo(commits ? "from-null" : "old a");
  }

  @Test
  void aNewKeyPassesTheBloomGuardInsideAndAfterwards() {
    TieredCacheManager node = nodes.start(Store.IN_PROCESS);
    var cache = cache(node).bloomGuard(BloomGuard.of(1_000, Stream::empty)).build(database);
    cache.rebuildBloomFilter().join();
    eventually(() -> assertThat(cache.lookup(99).source()).isIn(Source.GUARD, Source.L1));
    try (CacheTransaction tx = node.beginTransaction()) {
      database.set(1, "new");
      cache.invalidate(1);
      assertThat(cache.get(1)).isEqualTo("new");
      tx.commit(() -> {});
    }
    assertThat(cache.get(1)).isEqualTo("new");
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void aTagEndsItsEntriesInsideAtOnceAndOutsideWithTheCommit(Store store) {
    TieredCacheManager node = nodes.start(store);
    var cache = TagsTest.tagged(node, "c").build();
    cache.putAll(Map.of(1, "old a", 2, "old b"));
    try (CacheTransaction tx = node.beginTransaction()) {
      cache.put(3, "before a");
      node.invalidateTag("a");
      cache.put(4, "after a");
      assertThat(cache.get(1)).isNull();
      assertThat(cache.getAllPresent(List.of(1, 2, 3, 4))).containsOnlyKeys(2, 4);
      assertThat(shared(cache)).containsOnlyKeys(1, 2);
      tx.commit(
          () -> {
            assertThat(outside(() -> cache.get(1, key -> "old a"))).isEqualTo("old a");
            assertThat(shared(cache)).containsOnlyKeys(2);
          });
    }
    assertThat(shared(cache)).containsOnlyKeys(2);
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void valuesKeepTheirTagsWhichAreFencedFromTheBeginning(Store store) {
    TieredCacheManager node = nodes.start(store);
    var cache = TagsTest.tagged(node, "c").build();
    try (CacheTransaction tx = node.beginTransaction()) {
      CompletableFuture.runAsync(() -> node.invalidateTag("b"), task -> new Thread(task).start())
          .join();
      cache.put(1, "put", CallOptions.defaults().withTags("a"));
      assertThat(cache.get(2, key -> "loaded a")).isNotNull();
      cache.put(3, "put b");
      assertThat(cache.get(4, key -> "loaded b")).isNotNull();
      tx.commit(() -> {});
    }
    assertThat(shared(cache)).containsOnlyKeys(1, 2);
    node.invalidateTag("a");
    assertThat(shared(cache)).isEmpty();
  }

  @Test
  void aCommitThatThrowsInvalidatesAndStoresNothing() {
    TieredCacheManager node = nodes.start(time);
    var cache = cache(node).build();
    cache.put(1, "old");
    SQLException lost = new SQLException("the reply was lost");
    try (CacheTransaction tx = node.beginTransaction()) {
      cache.put(1, "new");
      assertThat(cache.get(2, key -> "loaded")).isNotNull();
      assertThatThrownBy(
              () ->
                  tx.commit(
                      () -> {
                        throw lost;
                      }))
          .isSameAs(lost);
    }
    assertThat(shared(cache)).isEmpty();
    assertThat(cache.get(1, key -> "again")).isEqualTo("again");
    assertThat(shared(cache)).containsOnlyKeys(1);
  }

  @Test
  void aRollbackToASavepointDropsTheValuesSoFar() {
    TieredCacheManager node = nodes.start(time);
    var cache = cache(node).build();
    cache.put(1, "old");
    try (CacheTransaction tx = node.beginTransaction()) {
      cache.put(1, "undone");
      assertThat(cache.get(2, key -> "undone")).isNotNull();
      tx.rolledBackToSavepoint();
      cache.put(3, "kept");
      tx.commit(() -> {});
    }
    assertThat(shared(cache)).isEqualTo(Map.of(3, "kept"));
  }

  @Test
  void whatItHoldsBackIsBounded() {
    TieredCacheManager node = nodes.start(time);
    var cache = cache(node).maximumSize(20_000).build();
    List<Integer> keys = IntStream.rangeClosed(0, 10_000).boxed().toList();
    try (CacheTransaction tx = node.beginTransaction()) {
      keys.forEach(key -> cache.put(key, "put"));
      tx.commit(() -> {});
    }
    assertThat(cache.getAllPresent(keys)).hasSizeBetween(1, 10_000).doesNotContainKey(10_000);

    long invalidations = cache.stats().invalidations();
    try (CacheTransaction tx = node.beginTransaction()) {
      cache.invalidateAll(IntStream.rangeClosed(20_000, 120_000).boxed().toList());
      tx.commit(() -> {});
    }
    assertThat(cache.getAllPresent(keys)).isEmpty();
    assertThat(cache.stats().invalidations()).isEqualTo(invalidations + 1);
  }

  @Test
  void misuseIsNamed() {
    TieredCacheManager node = nodes.start(time);
    var cache = cache(node).build();
    try (CacheTransaction tx = node.beginTransaction()) {
      assertThatIllegalStateException()
          .isThrownBy(node::beginTransaction)
          .withMessageContaining("do not nest");
      assertThatThrownBy(() -> CompletableFuture.runAsync(tx::close).join())
          .hasMessageContaining("belongs to thread");
      assertThatThrownBy(() -> cache.get(1, key -> cache.get(1, again -> "never")))
          .hasMessageContaining("reads the key that it is loading");
      tx.commit(
          () ->
              assertThatIllegalStateException()
                  .isThrownBy(tx::close)
                  .withMessageContaining("inside"));
      assertThatIllegalStateException()
          .isThrownBy(() -> tx.commit(() -> {}))
          .withMessageContaining("had ended");
      cache.put(1, "at once");
      assertThat(shared(cache)).containsKey(1);
    }
    node.beginTransaction().close();
  }

  @Test
  void anotherManagersCachesTakeNoPart() {
    var cache = cache(nodes.start(time)).build();
    try (CacheTransaction unused = nodes.start(time).beginTransaction()) {
      cache.put(1, "at once");
      assertThat(shared(cache)).containsKey(1);
    }
  }
}
