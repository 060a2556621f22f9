package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Nodes.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.tieredcache.KeyReport.PastChange;
import io.tieredcache.KeyReport.Scope;
import io.tieredcache.KeyReport.State;
import io.tieredcache.NamespaceReport.CacheUsage;
import io.tieredcache.NamespaceReport.LiveNode;
import io.tieredcache.Nodes.Store;
import io.tieredcache.adapter.LockAccess;
import io.tieredcache.spi.Change.Kind;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What an inspector reports, and that looking changes nothing. */
class InspectorTest {
  private static final Duration HOUR = Duration.ofHours(1);

  @RegisterExtension final Nodes nodes = new Nodes();

  private TieredCacheManager start(String name) {
    return nodes.start(builder -> builder.nodeName(name));
  }

  /** Its L1 stays fresh, however long the machine stalls. */
  private TieredCacheManager startTimeless(Store store) {
    return nodes.start(store, builder -> builder.nodeName("a").timekeeper(new FakeTime()));
  }

  private static TieredCache<Long, String> prices(TieredCacheManager node) {
    return node.cache("prices", Long.class, String.class)
        .timeToLive(HOUR)
        .jitter(Jitter.none())
        .backup(Backup.permanent().keptFor(HOUR))
        .build(id -> "loaded");
  }

  @ParameterizedTest
  @EnumSource
  void showsBothTiersAndTheValueOnlyOnRequest(Store store) {
    TieredCacheManager node = startTimeless(store);
    TieredCache<Long, String> prices = prices(node);
    prices.put(42L, "secret");

    KeyReport report = node.inspector().key(prices, 42L);

    assertThat(List.of(report.l1(), report.l2()))
        .allSatisfy(
            copy -> {
              assertThat(copy.state()).isEqualTo(State.FRESH);
              assertThat(copy.age().plus(copy.expiresIn())).isEqualTo(HOUR);
              assertThat(copy.backupEndsIn()).isBetween(HOUR.plusMinutes(50), HOUR.plusMinutes(61));
              assertThat(copy.version()).isEqualTo(report.l2().version());
              assertThat(copy.value()).isNull();
            });
    assertThat(report.history()).hasToString("[#1 put \"prices\" \"42\" by \"a\"]");
    KeyReport withValues = node.inspector().withValues().key("prices", "42");
    assertThat(withValues.l1().value()).isEqualTo("secret");
    assertThat(withValues.l2().value()).isEqualTo("secret");
    assertThat(withValues.toMap().toString()).contains("value=secret");
    assertThat(withValues + " " + withValues.l1() + report.toMap()).doesNotContain("secret");
  }

  @ParameterizedTest
  @EnumSource
  void loadsNothingAndCountsNothing(Store store) {
    TieredCacheManager node = nodes.start(store);
    TieredCache<Long, String> prices = prices(node);
    prices.put(1L, "old");
    prices.expire(1L);
    CacheStats before = prices.stats();

    KeyReport expired = node.inspector().withValues().key(prices, 1L);
    KeyReport missing = node.inspector().withValues().key(prices, 2L);

    assertThat(expired.l2().state()).isEqualTo(State.BACKUP);
    assertThat(missing.l1()).isNull();
    assertThat(missing.l2()).isNull();
    assertThat(prices.stats()).isEqualTo(before);
    assertThat(node.inspector().withValues().key(prices, 1L).l2().value()).isEqualTo("old");
  }

  @Test
  void aKeyThatIsOnlyInspectedDoesNotBecomePopular() {
    TieredCacheManager node = nodes.start(new FakeTime());
    TieredCache<Long, String> prices =
        node.cache("prices", Long.class, String.class)
            .timeToLiveByPopularity(Duration.ofMinutes(1), HOUR)
            .jitter(Jitter.none())
            .build();
    prices.put(1L, "first");
    for (int i = 0; i < 100; i++) {
      assertThat(node.inspector().withValues().key(prices, 1L).l1().value()).isEqualTo("first");
    }

    prices.put(1L, "second");

    assertThat(node.inspector().key(prices, 1L).l1().expiresIn()).isEqualTo(Duration.ofMinutes(1));
  }

  @Test
  void theHistoryNamesEachWriterEvenAfterItHasClosed() {
    TieredCacheManager a = start("a");
    TieredCacheManager b = start("b");
    TieredCache<Long, String> onA = prices(a);
    TieredCache<Long, String> onB = prices(b);
    onA.put(42L, "10");
    onB.put(43L, "other key");
    onB.invalidate(42L);
    onA.clear();
    eventually(() -> assertThat(a.inspector().namespace(0).nodes()).hasSize(2));
    b.close();

    assertThat(a.inspector().key(onA, 42L).history())
        .extracting(PastChange::number, PastChange::kind, PastChange::scope, PastChange::node)
        .containsExactly(
            tuple(4L, Kind.INVALIDATE, Scope.CACHE, "a"),
            tuple(3L, Kind.INVALIDATE, Scope.KEY, "b"),
            tuple(1L, Kind.PUT, Scope.KEY, "a"));
    eventually(
        () ->
            assertThat(a.inspector().namespace(0).nodes())
                .extracting(LiveNode::name)
                .containsExactly("a"));
  }

  @ParameterizedTest
  @EnumSource
  void theHistoryReachesPastOnePageAndKeepsTheNewest(Store store) {
    TieredCacheManager node = nodes.start(store);
    TieredCache<Long, String> prices = prices(node);
    prices.put(1L, "early");
    for (int i = 0; i < 1_010; i++) {
      prices.invalidate(2L);
    }

    assertThat(node.inspector().key(prices, 1L).history()).hasSize(1);
    assertThat(node.inspector().key(prices, 2L).history())
        .hasSize(20)
        .first()
        .returns(1_011L, PastChange::number);
  }

  @ParameterizedTest
  @EnumSource
  void showsALeaseAndALock(Store store) throws InterruptedException {
    TieredCacheManager node = nodes.start(store);
    TieredCache<Long, String> prices = prices(node);
    CountDownLatch loading = new CountDownLatch(1);
    CompletableFuture<String> row = new CompletableFuture<>();
    var read =
        inBackground(
            () ->
                prices.get(
                    1L,
                    id -> {
                      loading.countDown();
                      return row.get();
                    }));
    loading.await();
    LockAccess.of(prices).lockAsync(List.of(2L), 7, HOUR).join();

    eventually(() -> assertThat(node.inspector().key(prices, 1L).leaseEndsIn()).isPositive());
    assertThat(node.inspector().key(prices, 1L).l2()).isNull();
    assertThat(node.inspector().key(prices, 1L).lockEndsIn()).isNull();
    assertThat(node.inspector().key(prices, 2L).lockEndsIn()).isBetween(HOUR.dividedBy(2), HOUR);
    row.complete("10");
    assertThat(read.join()).isEqualTo("10");
    eventually(() -> assertThat(node.inspector().key(prices, 1L).leaseEndsIn()).isNull());
  }

  @ParameterizedTest
  @EnumSource
  void showsTagsAndThatOneWasInvalidated(Store store) {
    TieredCacheManager node = startTimeless(store);
    TieredCache<Long, String> prices =
        node.cache("prices", Long.class, String.class)
            .tags((id, price) -> List.of("brand:" + id))
            .build();
    prices.putAll(Map.of(1L, "10", 2L, "20"));

    node.invalidateTag("brand:1");

    KeyReport ended = node.inspector().key(prices, 1L);
    assertThat(List.of(ended.l1().state(), ended.l2().state())).containsOnly(State.INVALIDATED);
    assertThat(ended.history().get(0))
        .returns(Scope.TAG, PastChange::scope)
        .returns("brand:1", PastChange::key);
    KeyReport other = node.inspector().withValues().key(prices, 2L);
    assertThat(List.of(other.l1(), other.l2()))
        .extracting(KeyReport.Copy::state, KeyReport.Copy::tags, KeyReport.Copy::value)
        .containsOnly(tuple(State.FRESH, List.of("brand:2"), "20"));
    assertThat(other.history()).extracting(PastChange::scope).containsOnly(Scope.KEY);
  }

  @Test
  void showsWhatDeletingARecordByHandLeavesInL1() {
    TieredCacheManager node = start("a");
    TieredCache<Long, String> prices = prices(node);
    prices.putAll(Map.of(1L, "deleted", 2L, "overwritten"));
    RedisServer.shared().command("DEL", nodes.recordKey("prices", 1));
    RedisServer.shared().command("SET", nodes.recordKey("prices", 2), "garbage");

    assertThat(node.inspector().key(prices, 1L).toString()).contains("Redis    nothing");
    assertThat(node.inspector().key(prices, 1L).l1()).isNotNull();
    assertThat(node.inspector().key(prices, 2L).l2().state()).isEqualTo(State.UNREADABLE);
    assertThat(node.inspector().key(prices, 2L).toString()).contains("different writes");
  }

  @Test
  void aNodeWithoutTheCacheFindsAnySpellingAndReadsPlainValues() {
    record Price(int cents) {}
    TieredCache<Object, Object> untyped =
        start("a").cache("untyped", Object.class, Object.class).build();
    untyped.putAll(Map.of(1L, List.of(10), 2, new Price(20)));
    untyped.invalidate(3L);
    Inspector elsewhere = start("b").inspector().withValues();

    assertThat(elsewhere.key("untyped", "1").key()).isEqualTo("Long(1)");
    assertThat(elsewhere.key("untyped", "1").l2().value()).isEqualTo(List.of(10));
    assertThat(elsewhere.key("untyped", "2").l2().value()).isInstanceOf(byte[].class);
    assertThat(elsewhere.key("untyped", "3").history()).hasSize(1);
  }

  @ParameterizedTest
  @EnumSource
  void countsEachCachesRecords(Store store) {
    TieredCacheManager node = nodes.start(store);
    TieredCache<Long, String> prices = prices(node);
    node.cache("empty: *", Long.class, String.class).build();
    node.cache("odd: *", Long.class, String.class).build().put(1L, "x");
    prices.putAll(Map.of(1L, "a", 2L, "b", 3L, "c".repeat(10_000)));
    prices.expire(1L);

    NamespaceReport report = node.inspector().namespace(Long.MAX_VALUE);

    assertThat(report.caches())
        .extracting(CacheUsage::name, CacheUsage::fresh, CacheUsage::backups)
        .containsExactly(
            tuple("empty: *", 0L, 0L), tuple("odd: *", 1L, 0L), tuple("prices", 2L, 1L));
    assertThat(report.memory().recordBytes()).isBetween(10_400L, 12_000L);
    assertThat(report.complete()).isTrue();
    assertThat(node.inspector().namespace(0).complete()).isFalse();
  }
}
