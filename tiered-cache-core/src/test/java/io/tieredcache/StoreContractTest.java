package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Nodes.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.Database.Gate;
import io.tieredcache.Lookup.Source;
import io.tieredcache.Nodes.Store;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.EntryAccess;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a cache does on one node, whichever store is behind it and however it is called. */
@ParameterizedClass
@EnumSource(Store.class)
class StoreContractTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final Database<Long, String> database = new Database<>();
  private final Store store;
  private TieredCacheManager node;

  StoreContractTest(Store store) {
    this.store = store;
  }

  @BeforeEach
  void start() {
    node = nodes.start(store);
    database.set(1L, "old");
  }

  private CacheBuilder<Long, String> builder() {
    return node.cache("c", Long.class, String.class);
  }

  /** Returns the same cache with an empty L1. */
  private TieredCache<Long, String> withColdL1(TieredCache<Long, String> cache) {
    CacheAccess.of(cache).close();
    return builder().build(database);
  }

  @ParameterizedTest
  @EnumSource(Style.class)
  void loadsOnceAndFollowsItsOwnChanges(Style style) {
    var cache = style.build(builder(), database);

    assertThat(style.getIfPresent(cache, 1L)).isNull();
    assertThat(style.get(cache, 1L)).isEqualTo("old");
    assertThat(style.get(cache, 1L)).isEqualTo("old");
    assertThat(database.queries()).hasSize(1);

    style.put(cache, 1L, "put");
    assertThat(style.get(cache, 1L)).isEqualTo("put");

    database.set(1L, "new");
    style.invalidate(cache, 1L);
    assertThat(style.getIfPresent(cache, 1L)).isNull();
    assertThat(style.get(cache, 1L)).isEqualTo("new");
    assertThat(database.queries()).hasSize(2);
  }

  @Test
  void lookupTellsTheSource() {
    var cache = builder().build(database);
    assertThat(cache.lookupIfPresent(1L)).isEqualTo(new Lookup<>(null, Source.NONE, Duration.ZERO));
    assertThat(cache.lookup(1L).source()).isEqualTo(Source.ORIGIN);
    assertThat(cache.lookup(1L).source()).isEqualTo(Source.L1);

    cache = withColdL1(cache);
    assertThat(cache.lookup(1L).source()).isEqualTo(Source.L2);
    assertThat(cache.lookup(1L).source()).isEqualTo(Source.L1);

    cache.expire(1L);
    assertThat(cache.lookup(1L).source()).isEqualTo(Source.BACKUP);
  }

  @Test
  void aCallersLoaderRunsOnItsThread() {
    var cache = builder().build();

    assertThat(cache.get(1L)).isNull();
    assertThat(cache.get(1L, key -> Thread.currentThread().toString()))
        .isEqualTo(Thread.currentThread().toString());
  }

  @ParameterizedTest
  @EnumSource(Style.class)
  void concurrentCallersShareOneLoad(Style style) {
    var cache = style.build(builder(), database);
    Gate gate = database.holdNextQuery();

    var callers = Stream.generate(() -> inBackground(() -> style.get(cache, 1L))).limit(8).toList();
    gate.awaitQuery();
    gate.open();

    assertThat(callers).extracting(CompletableFuture::join).containsOnly("old");
    assertThat(database.queries()).hasSize(1);
  }

  @ParameterizedTest
  @EnumSource(Style.class)
  void noChangeLosesToALoadUnderWay(Style style) {
    var cache = style.build(builder(), database);
    List<Runnable> changes =
        List.of(
            () -> style.invalidate(cache, 1L),
            () -> style.put(cache, 1L, "new"),
            () -> cache.expire(1L),
            () -> cache.refresh(1L),
            cache::clear);

    for (Runnable change : changes) {
      database.set(1L, "old");
      cache.invalidate(1L);
      Gate gate = database.holdNextQuery();
      var early = inBackground(() -> style.get(cache, 1L));
      gate.awaitQuery();

      database.set(1L, "new");
      change.run();
      assertThat(style.get(cache, 1L)).as("a later reader does not join").isEqualTo("new");
      gate.open();

      assertThat(early.join()).isEqualTo("old");
      assertThat(style.get(cache, 1L)).isEqualTo("new");
    }
    assertThat(cache.stats().refusedFills()).isEqualTo(changes.size());
    assertThat(withColdL1(cache).getIfPresent(1L)).isEqualTo("new");
  }

  @Test
  void clearRemovesValuesBackupsAndAbsencesOfOneCache() {
    var cache = builder().build();
    var other = node.cache("other", Long.class, String.class).build();
    other.put(1L, "kept");
    cache.putAll(Map.of(1L, "value", 2L, "backup"));
    cache.expire(2L);
    cache.get(3L, key -> null);

    cache.clear();

    for (long key = 1; key <= 3; key++) {
      long asked = key;
      assertThatThrownBy(() -> cache.get(asked, StoreContractTest::fail))
          .isInstanceOf(LoadException.class);
    }
    assertThat(other.compute(1L, (key, value) -> value)).isEqualTo("kept");
  }

  @ParameterizedTest
  @EnumSource(Style.class)
  void notFoundIsCachedUntilAnyChange(Style style) {
    var cache = style.build(builder(), database);
    List<Runnable> changes =
        List.of(() -> style.invalidate(cache, 2L), () -> cache.expire(2L), cache::clear);

    for (Runnable change : changes) {
      database.delete(2L);
      cache.invalidate(2L);
      assertThat(style.get(cache, 2L)).isNull();
      database.set(2L, "created");
      assertThat(style.get(cache, 2L)).isNull();

      change.run();
      assertThat(style.get(cache, 2L)).isEqualTo("created");
    }
    assertThat(database.queries()).hasSize(2 * changes.size());
  }

  @Test
  void notFoundIsInBothTiers() {
    var cache = builder().build(database);
    cache.get(2L);

    assertThat(cache.lookupIfPresent(2L).source()).isEqualTo(Source.L1);
    Lookup<String> shared = withColdL1(cache).lookup(2L);
    assertThat(shared.source()).isEqualTo(Source.L2);
    assertThat(shared.value()).isNull();
  }

  @ParameterizedTest
  @EnumSource(Style.class)
  void aFailureIsNotCachedAsNotFound(Style style) {
    var cache = style.build(builder(), database);
    SQLException cause = new SQLException("down");
    database.failWith(cause);

    assertThatThrownBy(() -> style.get(cache, 1L))
        .isInstanceOf(LoadException.class)
        .cause()
        .isSameAs(cause);
    database.failWith(null);
    assertThat(style.get(cache, 1L)).isEqualTo("old");
  }

  @ParameterizedTest
  @EnumSource(Style.class)
  void theBackupAnswersWhileOneRefreshRuns(Style style) {
    var cache = style.build(builder(), database);
    cache.put(1L, "backup");
    cache.expire(1L);
    Gate gate = database.holdNextQuery();

    assertThat(style.get(cache, 1L)).isEqualTo("backup");
    gate.awaitQuery();
    assertThat(style.get(cache, 1L)).isEqualTo("backup");
    assertThat(style.getIfPresent(cache, 1L)).isEqualTo("backup");
    gate.open();

    eventually(() -> assertThat(style.get(cache, 1L)).isEqualTo("old"));
    assertThat(database.queries()).hasSize(1);
  }

  @Test
  void aClearDoesNotLoseToARefresh() {
    var cache = builder().build(database);
    cache.put(1L, "backup");
    cache.expire(1L);
    Gate gate = database.holdNextQuery();
    cache.get(1L);
    gate.awaitQuery();

    cache.clear();
    gate.open();

    eventually(() -> assertThat(cache.stats().refusedFills()).isOne());
    assertThat(cache.getIfPresent(1L)).isNull();
  }

  @Test
  void onlyTheCachesOwnLoaderRunsInTheBackground() {
    var cache = builder().build(database);
    cache.put(1L, "backup");
    cache.expire(1L);

    assertThat(cache.get(1L, key -> "the request's")).isEqualTo("backup");
    eventually(() -> assertThat(cache.getIfPresent(1L)).isEqualTo("old"));
  }

  @Test
  void withoutALoaderAnExpiredEntryIsAMissAndALastResort() {
    var cache = builder().timeToLive(Duration.ofMillis(20)).build();
    cache.put(1L, "backup");

    eventually(() -> assertThat(cache.getIfPresent(1L)).isNull());
    assertThat(cache.get(1L, StoreContractTest::fail)).isEqualTo("backup");
    assertThat(cache.get(1L, key -> "loaded")).isEqualTo("loaded");
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 60})
  void aRefreshThatFindsNothingRemovesTheBackup(long nullSeconds) {
    var cache = builder().nullTimeToLive(Duration.ofSeconds(nullSeconds)).build(database);
    cache.put(2L, "deleted since");
    cache.expire(2L);

    eventually(() -> assertThat(cache.get(2L)).isNull());
    assertThat(withColdL1(cache).getIfPresent(2L)).isNull();
  }

  @Test
  void refreshReturnsTheNewValueOrThrowsAndKeepsTheBackup() {
    var cache = builder().build(database);
    cache.put(1L, "put");
    assertThat(cache.refresh(1L)).isEqualTo("old");

    database.failWith(new SQLException("down"));
    assertThatThrownBy(() -> cache.refresh(1L)).isInstanceOf(LoadException.class);
    assertThat(cache.get(1L)).isEqualTo("old");
  }

  @Test
  void aBackupThatIsOffOrTooOldIsNoLastResort() {
    for (Backup backup : List.of(Backup.off(), Backup.permanent().keptFor(Duration.ofMillis(20)))) {
      var cache = builder().timeToLive(Duration.ofMillis(20)).backup(backup).build();
      cache.put(1L, "backup");

      eventually(
          () ->
              assertThatThrownBy(() -> cache.get(1L, StoreContractTest::fail))
                  .isInstanceOf(LoadException.class));
      CacheAccess.of(cache).close();
    }
  }

  @Test
  void aBackupPastItsServingTimeAnswersOnlyIfTheLoadFails() {
    var cache = builder().backup(Backup.permanent().servedFor(Duration.ZERO)).build(database);
    cache.put(1L, "backup");
    cache.expire(1L);

    database.failWith(new SQLException("down"));
    assertThat(cache.get(1L)).isEqualTo("backup");
    database.failWith(null);
    assertThat(cache.get(1L)).isEqualTo("old");
  }

  @Test
  void namesAndKeysAreOnlyData() {
    List<String> names =
        List.of("a", "a:b", "a%3Ab", "*", "{a}", "a b\r\n", "é😀", "x".repeat(512));
    List<String> keys =
        List.of("", "b", "b:c", "c", "*", "{x}", "\0", "\r\n", "')--", "ÿ😀", "\ud800", "\uffff");
    var caches =
        names.stream().map(name -> node.cache(name, String.class, String.class).build()).toList();
    caches.forEach(cache -> keys.forEach(key -> cache.put(key, cache.name() + '|' + key)));
    caches.forEach(cache -> CacheAccess.of(cache).close());

    for (String name : names) {
      var cache = node.cache(name, String.class, String.class).build();
      List<String> listed = new ArrayList<>();
      EntryAccess.of(cache).keyPages().forEachRemaining(listed::addAll);
      assertThat(listed).hasSameElementsAs(keys);
      assertThat(keys).allSatisfy(key -> assertThat(cache.get(key)).isEqualTo(name + '|' + key));
      cache.clear();
    }
  }

  @Test
  void keysAndValuesAreTakenUpToTheirLimits() {
    var cache = node.cache("c", String.class, byte[].class).build();
    String longest = "é".repeat(2_048);
    cache.put(longest, new byte[8 << 20]);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> cache.put("other", new byte[(8 << 20) + 1]))
        .withMessageContainingAll("8388609", "8388608");
    CacheAccess.of(cache).close();
    assertThat(node.cache("c", String.class, byte[].class).build().get(longest)).hasSize(8 << 20);
  }

  private static String fail(long key) throws SQLException {
    throw new SQLException("no connection for " + key);
  }
}
