package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Nodes.inBackground;
import static io.tieredcache.TransactionTest.cache;
import static io.tieredcache.TransactionTest.outside;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.Database.Gate;
import io.tieredcache.Lookup.Source;
import io.tieredcache.Nodes.Store;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.LockAccess;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.adapter.TransactionAccess.Outcome;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What others do, and what fails, while a transaction runs or commits. */
class TransactionRacesTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final Database<Integer, String> database = new Database<>();

  @Test
  void nothingIsStoredOverAChangeThatTheNodeHasNotHeardOf() {
    var other = cache(nodes.start()).build();
    TieredCacheManager node = nodes.startWithoutChannels(any -> {});
    var cache = cache(node).build();
    node.sync();
    try (CacheTransaction tx = node.beginTransaction()) {
      other.invalidateAll(List.of(1, 2));
      assertThat(cache.get(1, key -> "from the snapshot")).isNotNull();
      cache.put(2, "the earlier write");
      assertThat(cache.get(3, key -> "spared")).isNotNull();
      cache.put(4, "spared");
      tx.commit(() -> {});
    }
    nodes.sync();
    assertThat(other.getAllPresent(List.of(1, 2, 3, 4))).containsOnlyKeys(3, 4);
    assertThat(cache.getAllPresent(List.of(1, 2, 3, 4))).containsOnlyKeys(3, 4);
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void nobodyJoinsItsLoadNorDoesItJoinAnothers(Store store) {
    TieredCacheManager node = nodes.start(store);
    var cache = cache(node).build(database);
    database.set(2, "committed");
    Gate gate = database.holdNextQuery();
    var others = cache.async().get(2);
    gate.awaitQuery();
    try (CacheTransaction unused = node.beginTransaction()) {
      assertThat(cache.get(1, key -> "own, " + outside(() -> cache.get(1, same -> "committed"))))
          .isEqualTo("own, committed");
      assertThat(cache.get(2, key -> "own")).isEqualTo("own");
    }
    gate.open();
    assertThat(others.join()).isEqualTo("committed");
    assertThat(cache.getAllPresent(List.of(1, 2)))
        .isEqualTo(Map.of(1, "committed", 2, "committed"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aLoadThatOutlastsItIsStoredOnlyIfItCommitted(boolean commits) {
    TieredCacheManager node = nodes.start(Store.IN_PROCESS);
    var cache = cache(node).build();
    CompletableFuture<String> row = new CompletableFuture<>();
    CompletableFuture<String> read;
    try (CacheTransaction tx = node.beginTransaction()) {
      read = cache.async().get(1, key -> row);
      if (commits) {
        tx.commit(() -> {});
      }
    }
    row.complete("late");
    assertThat(read.join()).isEqualTo("late");
    assertThat(cache.getIfPresent(1)).isEqualTo(commits ? "late" : null);
  }

  @Test
  void aStrictReadAfterTheCommitJoinsNoLoadFromBeforeIt() {
    TieredCacheManager writer = nodes.start();
    var written = cache(writer).build();
    var cache = cache(nodes.start()).strictReads(true).build(database);
    var plain = CacheAccess.of(cache).withoutStrictReads();
    database.set(1, "old");
    assertThat(cache.get(1)).isEqualTo("old");
    try (CacheTransaction tx = writer.beginTransaction()) {
      written.invalidate(1);
      tx.commit(
          () -> {
            Gate gate = database.holdNextQuery();
            var before = cache.async().get(1);
            gate.awaitQuery();
            database.set(1, "new");
            nodes.sync();
            var after = plain.async().get(1); // It has joined when this returns.
            gate.open();
            assertThat(before.join()).isEqualTo("old");
            assertThat(after.join()).isEqualTo("new");
            assertThat(cache.getIfPresent(1)).isNull();
          });
    }
    assertThat(cache.get(1)).isEqualTo("new");
    assertThat(cache.getIfPresent(1)).isEqualTo("new");
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void aLockedKeyTakesNoPutAndAnAtomicCallWaits(Store store) {
    TieredCacheManager node = nodes.start(store);
    var cache = cache(node).build();
    AtomicReference<CompletableFuture<String>> update = new AtomicReference<>();
    try (CacheTransaction tx = node.beginTransaction()) {
      cache.put(1, "later");
      cache.invalidate(2);
      tx.commit(
          () ->
              assertThat(
                      outside(
                          () -> {
                            cache.put(1, "plain");
                            try (CacheTransaction earlier = node.beginTransaction()) {
                              cache.put(1, "earlier");
                              earlier.commit(() -> {});
                            }
                            update.set(cache.async().compute(2, (key, value) -> "computed"));
                            return cache.getAllPresent(List.of(1, 2));
                          }))
                  .isEmpty());
    }
    assertThat(update.get().join()).isEqualTo("computed");
    assertThat(cache.getIfPresent(1)).isNull();
  }

  @Test
  void aChangeDuringTheCommitIsLockedAtOnceAndLocksLastAsLongAsTheCommit() {
    FakeTime time = new FakeTime();
    TieredCacheManager node = nodes.start(time);
    var cache = cache(node).build(key -> "row");
    cache.put(1, "old");
    try (CacheTransaction tx = node.beginTransaction()) {
      tx.commit(
          () -> {
            cache.invalidate(1);
            time.advance(Duration.ofMinutes(1));
            assertThat(outside(() -> cache.get(1))).isEqualTo("row");
            assertThat(outside(() -> cache.getIfPresent(1))).isNull();
          });
    }
    assertThat(cache.get(1)).isEqualTo("row");
    assertThat(cache.lookup(1).source()).isEqualTo(Source.L1);
  }

  @Test
  void anUpdateThatWaitsForALockDoesNotHoldUpItsRenewal() {
    FakeTime time = new FakeTime();
    TieredCacheManager node = nodes.start(time);
    var cache = cache(node).loadTimeout(Duration.ofHours(1)).build();
    AtomicReference<CompletableFuture<String>> update = new AtomicReference<>();
    try (CacheTransaction tx = node.beginTransaction()) {
      cache.invalidate(1);
      tx.commit(
          () -> {
            update.set(outside(() -> cache.async().compute(1, (key, value) -> "computed")));
            time.advance(Duration.ofMinutes(1));
            assertThat(outside(() -> cache.get(1, key -> "old"))).isEqualTo("old");
            assertThat(outside(() -> cache.getIfPresent(1))).isNull();
            assertThat(update.get()).isNotDone();
          });
    }
    eventually(
        () -> {
          time.advance(Duration.ofSeconds(1));
          assertThat(update.get()).isCompletedWithValue("computed");
        });
  }

  @Test
  void norDoesAChangeInTheCommitThatWaitsForItsTurn() {
    FakeTime time = new FakeTime();
    TieredCacheManager node = nodes.start(time);
    var cache = cache(node).loadTimeout(Duration.ofHours(1)).build();
    CompletableFuture<String> decided = new CompletableFuture<>();
    var update = cache.async().compute(2, (key, value) -> decided.join());
    AtomicReference<String> cachedInCommit = new AtomicReference<>();

    try (CacheTransaction tx = node.beginTransaction()) {
      cache.invalidate(1);
      tx.commit(
          () -> {
            var locked = cache.async().invalidate(2);
            time.advance(Duration.ofMinutes(1));
            assertThat(outside(() -> cache.get(1, key -> "old"))).isEqualTo("old");
            cachedInCommit.set(outside(() -> cache.getIfPresent(1)));
            decided.complete("computed");
            locked.join();
          });
    }

    assertThat(cachedInCommit.get()).isNull();
    assertThat(update.join()).isEqualTo("computed");
    assertThat(cache.getIfPresent(2)).isNull();
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void anUpdateWaitsForALockedTag(Store store) {
    TieredCacheManager node = nodes.start(store);
    var cache = TagsTest.tagged(node, "c").build();
    Semaphore runs = new Semaphore(0);
    AtomicReference<CompletableFuture<String>> update = new AtomicReference<>();
    BiFunction<Integer, String, String> function =
        (key, value) -> {
          runs.release();
          return "v a";
        };
    try (CacheTransaction tx = node.beginTransaction()) {
      node.invalidateTag("a");
      tx.commit(
          () -> {
            update.set(inBackground(() -> cache.compute(1, function)));
            eventually(() -> assertThat(runs.availablePermits()).isGreaterThan(1));
            assertThat(update.get()).isNotDone();
          });
    }
    assertThat(update.get().join()).isEqualTo(cache.get(1)).isEqualTo("v a");
  }

  @Test
  void aChangeInTheCommitWaitsForSuchAnUpdateOnlyUntilItTimesOut() {
    TieredCacheManager node = nodes.start(Store.IN_PROCESS);
    var cache = TagsTest.tagged(node, "c").loadTimeout(Duration.ofMillis(50)).build();

    try (CacheTransaction tx = node.beginTransaction()) {
      node.invalidateTag("a");
      tx.commit(
          () -> {
            var update = outside(() -> cache.async().compute(1, (key, value) -> "v a"));
            cache.invalidate(1);
            assertThatThrownBy(update::join).hasMessageContaining("loadTimeout");
          });
    }

    assertThat(cache.getIfPresent(1)).isNull();
  }

  @Test
  void aCommitTakesNoLockWhileItWaitsForAnEarlierUpdate() {
    TieredCacheManager node = nodes.start(Store.IN_PROCESS);
    var cache = TagsTest.tagged(node, "c").build();
    CompletableFuture<String> decided = new CompletableFuture<>();
    var update = cache.async().compute(1, (key, value) -> decided.join());
    ManagerAccess manager = ManagerAccess.of(node);
    var transaction = manager.newTransaction(manager.fence());
    CacheAccess.of(manager.tagCache()).partOf(transaction).invalidate(List.of("a"));
    CacheAccess.of(cache).partOf(transaction).invalidate(List.of(1));

    var locked = transaction.lock();
    decided.complete("v a");

    assertThat(update.join()).isEqualTo("v a");
    locked.join();
    assertThat(cache.get(1)).isNull();
    assertThat(transaction.finish(Outcome.COMMITTED).join()).isEmpty();
  }

  @Test
  void whatItLoadsUnderAnothersLockDoesNotAnswerItsNextRead() {
    TieredCacheManager node = nodes.start(Store.IN_PROCESS);
    var cache = cache(node).strictReads(true).build(database);
    database.set(1, "old");
    LockAccess.of(cache).lockAsync(List.of(1), 7, Duration.ofHours(1)).join();
    try (CacheTransaction unused = node.beginTransaction()) {
      assertThat(cache.get(1)).isEqualTo("old");
      database.set(1, "new");
      assertThat(cache.get(1)).isEqualTo("new");
    }
  }

  @Test
  void aCommitThatNeverEndsLosesItsLocksInTheEnd() {
    FakeTime time = new FakeTime();
    TieredCacheManager node = nodes.start(time);
    var cache = cache(node).build(key -> "row");
    var abandoned = ManagerAccess.of(node).newTransaction(ManagerAccess.of(node).fence());
    CacheAccess.of(cache).partOf(abandoned).invalidate(List.of(1));
    abandoned.lock().join();
    time.advance(Duration.ofMinutes(6));
    assertThat(cache.get(1)).isEqualTo("row");
    assertThat(cache.lookup(1).source()).isEqualTo(Source.L1);
  }

  @Test
  void aNodeThatLosesRedisKeepsNoLoadOfAKeyThatItKnowsToBeLocked() {
    try (Link link = Link.to(RedisServer.shared())) {
      TieredCacheManager writer = nodes.start();
      var written = cache(writer).build();
      TieredCacheManager reader = nodes.start(builder -> builder.redis(link.redisUri()));
      var cache = cache(reader).build(database);
      database.set(1, "old");
      try (CacheTransaction tx = writer.beginTransaction()) {
        written.invalidate(1);
        tx.commit(
            () -> {
              reader.sync();
              link.cut();
              eventually(() -> assertThat(reader.health().problems()).isNotEmpty());
              assertThat(cache.get(1)).isEqualTo("old");
              database.set(1, "new");
              assertThat(cache.get(1)).isEqualTo("new");
            });
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void norOneThatOutlastsTheLockOfADeadOwner(boolean inTransaction) {
    try (Link link = Link.to(RedisServer.shared())) {
      FakeTime time = new FakeTime();
      TieredCacheManager reader =
          nodes.start(builder -> builder.redis(link.redisUri()).timekeeper(time));
      var cache = cache(reader).build();
      LockAccess.of(cache(nodes.start()).build())
          .lockAsync(List.of(1), 7, Duration.ofSeconds(15))
          .join();
      reader.sync();
      link.cut();
      Runnable slowLoad =
          () ->
              cache.get(
                  1,
                  key -> {
                    time.advance(Duration.ofSeconds(16));
                    return "old";
                  });

      if (inTransaction) {
        try (CacheTransaction tx = reader.beginTransaction()) {
          slowLoad.run();
          tx.commit(() -> {});
        }
      } else {
        slowLoad.run();
      }

      assertThat(cache.get(1, key -> "new")).isEqualTo("new");
      assertThat(cache.getIfPresent(1)).isEqualTo("new");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aNodeThatStartedUnderALockDropsWhatItLoadedWithoutRedis(boolean isLocked) {
    if (isLocked) {
      LockAccess.of(cache(nodes.start()).build())
          .lockAsync(List.of(1), 7, Duration.ofHours(1))
          .join();
    }
    try (Link link = Link.to(RedisServer.shared())) {
      FakeTime time = new FakeTime();
      TieredCacheManager reader =
          nodes.start(builder -> builder.redis(link.redisUri()).timekeeper(time));
      var cache = cache(reader).build(database);
      database.set(1, "old");
      link.cut();
      assertThat(cache.get(1)).isEqualTo("old");
      database.set(1, "new"); // The lock's owner commits, and dies.

      link.restore();
      eventually(
          () -> {
            time.advance(Duration.ofMillis(10));
            assertThatNoException().isThrownBy(reader::sync);
          });

      assertThat(cache.getIfPresent(1)).isEqualTo(isLocked ? null : "old");
    }
  }

  @Test
  void withoutRedisTheCommitGoesAheadAndTheChangeFollows() {
    try (Link link = Link.to(RedisServer.shared())) {
      var other = cache(nodes.start()).build();
      TieredCacheManager node = nodes.start(builder -> builder.redis(link.redisUri()));
      var cache = cache(node).build();
      cache.putAll(Map.of(1, "old", 2, "spared"));
      link.cut();
      eventually(() -> assertThat(node.health().problems()).isNotEmpty());

      AtomicBoolean committed = new AtomicBoolean();
      try (CacheTransaction tx = node.beginTransaction()) {
        cache.put(1, "new");
        assertThatThrownBy(() -> tx.commit(() -> committed.set(true)))
            .isInstanceOf(StoreException.class)
            .hasMessageStartingWith("The database has committed");
      }
      assertThat(committed).isTrue();
      assertThat(cache.getIfPresent(1)).isNull();

      link.restore();
      eventually(() -> assertThat(other.getAllPresent(List.of(1, 2))).containsOnlyKeys(2));
      eventually(
          () -> {
            other.put(1, "unlocked");
            assertThat(other.getIfPresent(1)).isEqualTo("unlocked");
          });
    }
  }
}
