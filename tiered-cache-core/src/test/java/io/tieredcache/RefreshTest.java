package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.tieredcache.Database.Gate;
import io.tieredcache.LoadException.Reason;
import io.tieredcache.Lookup.Source;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Lifetimes, background refreshes and warm-up: the guards against breakdown. */
class RefreshTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final Database<Integer, String> database = new Database<>();
  private final FakeTime time = new FakeTime();
  private final List<LoadException> failures = new CopyOnWriteArrayList<>();

  private CacheBuilder<Integer, String> rows(TieredCacheManager node) {
    return node.cache("rows", Integer.class, String.class)
        .jitter(Jitter.none())
        .listener(
            new CacheListener<>() {
              @Override
              public void onChange(CacheEvent<Integer> event) {}

              @Override
              public void onRefreshFailure(Integer key, LoadException failure) {
                failures.add(failure);
              }
            });
  }

  @Test
  void theLastRefreshAheadSettingDecidesWhetherALoaderIsNeeded() {
    TieredCache<Integer, String> cache =
        rows(nodes.start(time))
            .refreshAhead(ofSeconds(1))
            .refreshAheadIfLoading(ofSeconds(2))
            .build();

    assertThat(cache.getIfPresent(1)).isNull();
  }

  private List<TieredCache<Integer, String>> onNodes(
      int count, Function<CacheBuilder<Integer, String>, TieredCache<Integer, String>> build) {
    return Stream.generate(() -> build.apply(rows(nodes.start()))).limit(count).toList();
  }

  /** Reads a record's time of writing and its deadline, and returns the difference. */
  private Duration lifeInRedis(int key) {
    String script =
        """
        local from, to = struct.unpack('>I6I6', redis.call('GET', KEYS[1]), 8)
        return to - from""";
    return Duration.ofMillis(
        (Long) RedisServer.shared().command("EVAL", script, "1", nodes.recordKey("rows", key)));
  }

  private static Map<Integer, String> valuesOf(int count, String value) {
    return IntStream.range(0, count).boxed().collect(toMap(identity(), id -> value));
  }

  @ParameterizedTest
  @EnumSource
  void eachExpiryOfAHotKeyCostsOneLoadAndNobodyWaits(Style style) {
    List<TieredCache<Integer, String>> caches = onNodes(3, rows -> style.build(rows, database));
    caches.get(0).put(1, "version 0");

    for (int version = 1; version <= 3; version++) {
      String old = "version " + (version - 1);
      String next = "version " + version;
      database.set(1, next);
      Gate gate = database.holdNextQuery();
      caches.get(version % 3).expire(1);
      nodes.sync();

      int loads = version;
      eventually(
          () -> {
            assertThat(caches).allMatch(cache -> style.get(cache, 1).equals(old));
            assertThat(database.queries()).hasSize(loads);
          });
      assertThat(caches).allMatch(cache -> style.get(cache, 1).equals(old));
      gate.open();
      eventually(() -> assertThat(caches).allMatch(cache -> style.get(cache, 1).equals(next)));
      assertThat(database.queries()).hasSize(version);
    }
  }

  @ParameterizedTest
  @EnumSource
  void lifetimeMayBeForEverOrChosenPerEntry(Style style) {
    TieredCacheManager node = nodes.start();
    TieredCache<Integer, String> cache =
        style.build(rows(node).timeToLive((id, value) -> ofMinutes(id + value.length())), database);
    database.set(10, "abc");
    style.get(cache, 10);
    style.put(cache, 20, "a");
    style.put(rows(nodes.start()).neverExpire().jitter(Jitter.spread(0.5)).build(), 30, "a");

    assertThat(lifeInRedis(10)).isEqualTo(ofMinutes(13));
    assertThat(lifeInRedis(20)).isEqualTo(ofMinutes(21));
    assertThat(lifeInRedis(30)).isEqualTo(Duration.ofDays(36_525));
  }

  @ParameterizedTest
  @EnumSource
  void refreshAheadReloadsAKeyInUseOnceBeforeItsDeadline(Style style) {
    // Due half-way through its life, and far from its deadline even on a busy machine.
    List<TieredCache<Integer, String>> caches =
        onNodes(2, rows -> style.build(rows.refreshAhead(ofHours(1)), database));
    caches.get(0).putAll(valuesOf(2, "old"));
    database.set(0, "new");
    for (int id = 0; id < 2; id++) {
      String backdate =
          """
          local at = struct.unpack('>I6', redis.call('GET', KEYS[1]), 8)
          return redis.call('SETRANGE', KEYS[1], 7, struct.pack('>I6', at - 3600000))""";
      RedisServer.shared().command("EVAL", backdate, "1", nodes.recordKey("rows", id));
    }
    TieredCache<Integer, String> reader = caches.get(1);

    assertThat(style.get(reader, 0)).isEqualTo("old");

    eventually(() -> assertThat(style.get(reader, 0)).isEqualTo("new"));
    assertThat(reader.stats().backupHits() + reader.stats().misses()).isZero();
    assertThat(database.queries()).containsExactly(Set.of(0));
  }

  @Test
  void refreshAheadWaitsForItsTime() {
    database.set(1, "new");
    TieredCache<Integer, String> cache =
        rows(nodes.start(time)).refreshAhead(ofMinutes(1)).build(database);
    cache.put(1, "old");
    time.jump(ofSeconds(539));
    assertThat(cache.get(1)).isEqualTo("old");
    assertThat(database.queries()).isEmpty();

    time.jump(ofSeconds(2));

    eventually(() -> assertThat(cache.get(1)).isEqualTo("new"));
    assertThat(cache.stats().backupHits()).isZero();
  }

  @ParameterizedTest
  @EnumSource
  void hotKeysLiveLongerAndCanBeListed(Style style) {
    TieredCache<Integer, String> cache =
        style.build(
            rows(nodes.start()).timeToLiveByPopularity(ofMinutes(1), ofHours(1)).maximumSize(10),
            database);
    cache.putAll(valuesOf(10, "old"));
    eventually(
        () -> {
          IntStream.range(0, 100).forEach(i -> style.get(cache, 7));
          assertThat(cache.hottestKeys(2)).hasSize(2).contains(7);
        });

    style.put(cache, 7, "new");
    style.put(cache, 8, "new");

    assertThat(lifeInRedis(7)).isEqualTo(ofHours(1));
    assertThat(lifeInRedis(8)).isEqualTo(ofMinutes(1));
  }

  @Test
  void refreshedHotKeyLivesLonger() {
    database.set(1, "new");
    TieredCache<Integer, String> cache =
        rows(nodes.start(time)).timeToLiveByPopularity(ofMinutes(1), ofHours(1)).build(database);
    cache.put(1, "old");
    IntStream.range(0, 100).forEach(i -> cache.get(1));
    time.jump(ofMinutes(2));
    eventually(() -> assertThat(cache.get(1)).isEqualTo("new"));

    time.jump(ofMinutes(59));

    assertThat(cache.lookup(1).source()).isEqualTo(Source.L1);
  }

  @Test
  void coldKeysStillExpireApart() {
    rows(nodes.start())
        .jitter(Jitter.shorten(0.1))
        .timeToLiveByPopularity(ofSeconds(100), ofHours(1))
        .build()
        .putAll(valuesOf(100, "cold"));

    LongSummaryStatistics lives =
        IntStream.range(0, 100).mapToLong(id -> lifeInRedis(id).toSeconds()).summaryStatistics();
    assertThat(lives.getMin()).isBetween(100L, 102L);
    assertThat(lives.getMax()).isBetween(107L, 110L);
  }

  @ParameterizedTest
  @CsvSource({"BLOCKING,0", "ASYNC,60", "BULK,60", "ASYNC_BULK,0"})
  void refreshThatFindsNothingRemovesTheBackupEverywhere(Style style, int nullSeconds) {
    TieredCache<Integer, String> cache =
        style.build(rows(nodes.start()).nullTimeToLive(ofSeconds(nullSeconds)), database);
    TieredCache<Integer, String> other = style.build(rows(nodes.start()), database);
    cache.put(1, "deleted");
    cache.expire(1);
    nodes.sync();
    Gate gate = database.holdNextQuery();
    assertThat(style.get(cache, 1)).isEqualTo("deleted");
    gate.awaitQuery();
    assertThat(style.get(other, 1)).isEqualTo("deleted");

    gate.open();

    eventually(() -> assertThat(style.getIfPresent(cache, 1)).isNull());
    nodes.sync();
    database.failWith(new IOException("down"));
    assertThat(style.getIfPresent(other, 1)).isNull();
  }

  @Test
  void aCallsOwnLoaderNeverRunsInTheBackground() {
    database.set(1, "from the cache's loader");
    TieredCache<Integer, String> cache = rows(nodes.start()).build(database);
    TieredCache<Integer, String> withoutLoader = rows(nodes.start()).build();
    List<Thread> ranOn = new CopyOnWriteArrayList<>();
    Loader<Integer, String> ofRequest =
        id -> {
          ranOn.add(Thread.currentThread());
          return "from the request";
        };
    cache.putAll(Map.of(1, "old", 2, "old"));
    cache.expire(1);
    cache.expire(2);

    eventually(() -> assertThat(cache.get(1, ofRequest)).isEqualTo("from the cache's loader"));
    assertThat(withoutLoader.get(2, ofRequest)).isEqualTo("from the request");

    assertThat(ranOn).containsExactly(Thread.currentThread());
  }

  @Test
  void refreshThatHangsOrFailsBacksOffAndIsReported() {
    database.set(1, "new");
    TieredCache<Integer, String> cache = rows(nodes.start(time)).build(database);
    cache.put(1, "old");
    cache.expire(1);
    Gate never = database.holdNextQuery();
    cache.get(1);
    never.awaitQuery();

    time.jump(ofSeconds(31));
    eventually(() -> assertThat(failures).map(LoadException::reason).contains(Reason.TIMED_OUT));
    IntStream.range(0, 1_000).forEach(i -> assertThat(cache.get(1)).isEqualTo("old"));
    assertThat(database.queries()).hasSize(1);

    database.failWith(new IOException("down"));
    time.jump(ofSeconds(11));
    cache.get(1);
    eventually(
        () ->
            assertThat(failures)
                .hasSize(2)
                .last()
                .matches(e -> e.getCause() instanceof IOException));
    IntStream.range(0, 1_000).forEach(i -> assertThat(cache.get(1)).isEqualTo("old"));
    assertThat(database.queries()).hasSize(2);

    database.failWith(null);
    time.jump(ofSeconds(11));
    eventually(() -> assertThat(cache.get(1)).isEqualTo("new"));
  }

  @Test
  void loadThatOutlastsItsLeaseStillLands() {
    database.set(1, "slow");
    TieredCache<Integer, String> cache = rows(nodes.start(time)).build(database);
    Gate gate = database.holdNextQuery();
    CompletableFuture<String> read = cache.async().get(1);
    gate.awaitQuery();

    time.advance(ofSeconds(25));
    gate.open();

    assertThat(read.join()).isEqualTo("slow");
    assertThat(cache.lookupIfPresent(1).source()).isEqualTo(Source.L1);
    assertThat(cache.stats().refusedFills()).isZero();
  }

  @Test
  void backgroundRefreshesAreBulk() {
    Map<Integer, String> fresh = valuesOf(3_000, "new");
    fresh.forEach(database::set);
    rows(nodes.start()).timeToLive(Duration.ofMillis(1)).build().putAll(valuesOf(3_000, "old"));
    List<TieredCache<Integer, String>> caches = onNodes(2, rows -> rows.buildBulk(database));

    eventually(() -> assertThat(caches).allMatch(c -> c.getAll(fresh.keySet()).equals(fresh)));

    assertThat(database.queries()).hasSizeLessThan(100);
    assertThat(database.queries().stream().mapToInt(Set::size).sum()).isEqualTo(3_000);
    assertThat(caches).allMatch(cache -> cache.stats().misses() == 0);
  }

  @Test
  void warmUpLoadsInPacedBatchesForAllNodes() {
    valuesOf(1_000, "warm").forEach(database::set);
    List<TieredCache<Integer, String>> caches = onNodes(2, rows -> rows.buildBulk(database));
    List<Long> progress = new ArrayList<>();
    long start = System.nanoTime();

    long read = caches.get(0).warmUp(IntStream.range(0, 1_000).boxed(), 2_000, progress::add);

    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(299));
    assertThat(read).isEqualTo(1_000);
    assertThat(progress).containsExactly(200L, 400L, 600L, 800L, 1_000L);
    assertThat(database.queries()).hasSize(5);
    assertThat(caches.get(1).getAllPresent(valuesOf(1_000, "").keySet())).hasSize(1_000);
    assertThatIllegalStateException()
        .isThrownBy(() -> rows(nodes.start(time)).build().warmUp(Stream.of(1), 1, count -> {}))
        .withMessageContaining("needs a loader");
  }
}
