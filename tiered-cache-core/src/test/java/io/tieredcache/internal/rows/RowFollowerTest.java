package io.tieredcache.internal.rows;

import static io.tieredcache.ManagerStats.Count.ROW_CHANGES;
import static io.tieredcache.ManagerStats.Count.ROW_LAG_MILLIS;
import static io.tieredcache.ManagerStats.Count.TOTAL_ROW_DELAY_MILLIS;
import static io.tieredcache.ManagerStats.Count.UNREADABLE_ROW_EVENTS;
import static io.tieredcache.ManagerStats.Count.UNTRACEABLE_ROW_CLEARS;
import static java.util.Collections.nCopies;
import static java.util.Collections.singletonMap;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.common.reflect.Reflection;
import io.tieredcache.AsyncTieredCache;
import io.tieredcache.FakeTime;
import io.tieredcache.Health;
import io.tieredcache.LogCapture;
import io.tieredcache.StoreException;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.internal.l2.InProcessL2;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.spi.Row;
import io.tieredcache.spi.RowChange;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Steps followers by hand. Those of one site share its caches, as nodes do through Redis. */
class RowFollowerTest {
  private static final long START = 1_700_000_000_000L;
  private static final List<Long> KEYS = List.of(1L, 2L, 3L);

  private final FakeTime time = new FakeTime();
  private final Clock clock = new Clock(time);
  private final FakeRowLog log = new FakeRowLog();
  private final TieredCacheManager manager = TieredCacheManager.builder("shop").build();
  private final TieredCache<Long, String> products = cache("products");
  private final TieredCache<String, ?> tags = ManagerAccess.of(manager).tagCache();
  private final TableMapping<Long> byId = TableMapping.toKey("products", "id", Long.class, tags);
  private L2 redis = new InProcessL2(clock, change -> {});
  private boolean redisIsDown;
  private long repeatMillis;

  @AfterEach
  void close() {
    manager.close();
  }

  private TieredCache<Long, String> cache(String name) {
    return manager.cache(name, Long.class, String.class).build();
  }

  private <K> RowFollower node(TieredCache<K, ?> cache, TableMapping<K> mapping) {
    L2 ofSite = redis;
    L2 link =
        Reflection.newProxy(
            L2.class,
            (proxy, method, args) -> {
              if (!redisIsDown) {
                return method.invoke(ofSite, args);
              }
              Reply failed = Reply.failed(new StoreException("down", null));
              return completedFuture(
                  args[0] instanceof List<?> commands ? nCopies(commands.size(), failed) : failed);
            });
    RowFollower node =
        new RowFollower(
            log, link, clock, () -> Instant.ofEpochMilli(START + clock.now()), repeatMillis);
    node.subscribe(new CacheSubscriber<>(cache, List.of(mapping)));
    node.step();
    return node;
  }

  private RowFollower node() {
    return node(products, byId);
  }

  private void run(int seconds, RowFollower... nodes) {
    for (int i = 0; i < seconds; i++) {
      time.advance(Duration.ofSeconds(1));
      for (RowFollower node : nodes) {
        node.step();
      }
    }
  }

  private static void fill(TieredCache<Long, String> cache) {
    KEYS.forEach(key -> cache.put(key, "old"));
  }

  private static Set<Long> keysIn(TieredCache<Long, String> cache) {
    return cache.getAllPresent(KEYS).keySet();
  }

  private static Row row(Object id) {
    return Row.of(singletonMap("id", id));
  }

  private static RowChange update(Object id) {
    return new RowChange("shop.public.products", row(id), row(id), 0);
  }

  private static List<String> problemsOf(RowFollower node) {
    List<Health.Problem> problems = new ArrayList<>();
    node.report(problems);
    return problems.stream().map(Health.Problem::detail).toList();
  }

  private Set<Long> keysLeftBy(RowFollower node, RowChange change) {
    fill(products);
    log.add(change);
    node.step();
    return keysIn(products);
  }

  @Test
  void theFirstStartClearsOnceAndReadsNoHistory() {
    log.add(update(1L));
    fill(products);

    RowFollower node = node();

    assertThat(keysIn(products)).isEmpty();
    fill(products);
    run(3, node, node());
    assertThat(keysIn(products)).hasSize(3);
    assertThat(node.counts()).containsEntry(ROW_CHANGES, 0L);
  }

  @Test
  void aChangeEndsTheKeysOfItsOldAndNewRow() {
    RowFollower node = node();
    String table = "SHOP.PRODUCTS";

    assertThat(keysLeftBy(node, new RowChange(table, null, row(1L), 0))).containsOnly(2L, 3L);
    assertThat(keysLeftBy(node, new RowChange(table, row(2L), null, 0))).containsOnly(1L, 3L);
    assertThat(keysLeftBy(node, new RowChange(table, row(1L), row(3L), 0))).containsOnly(2L);
    assertThat(keysLeftBy(node, new RowChange(table, row(null), row(3L), 0))).containsOnly(1L, 2L);
    assertThat(keysLeftBy(node, new RowChange(table, null, null, 0))).isEmpty();
    assertThat(keysLeftBy(node, new RowChange("shop.old_products", null, null, 0))).hasSize(3);
    assertThat(node.counts()).containsEntry(UNTRACEABLE_ROW_CLEARS, 0L);
  }

  @Test
  void aTableMayBeNamedByItsDatabaseOrLikeItsTopic() {
    RowFollower node =
        node(products, TableMapping.toKey("prefix.public.products", "id", Long.class, tags));

    assertThat(keysLeftBy(node, update(1L))).containsOnly(2L, 3L);
    assertThat(keysLeftBy(node, new RowChange("shop.archive.products", null, null, 0))).hasSize(3);
  }

  private List<String> warningsWhileFollowing(String... tables) {
    RowFollower node = node();
    List<TableMapping<Long>> mappings = Stream.of(tables).map(TableMapping::<Long>toAll).toList();
    node.subscribe(new CacheSubscriber<>(cache("names"), mappings));
    try (LogCapture capture = new LogCapture()) {
      run(1, node);
      log.add(new RowChange("shop.public.route", null, null, 0));
      run(3 * UnseenTables.ROUNDS_OF_GRACE, node);
      assertThat(problemsOf(node)).isEmpty();
      return capture.text().lines().filter(line -> line.matches(".*WARN.*no topic.*")).toList();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"product", "prodcuts", "Produkts", "productss", "pubic.products"})
  void aMisspeltTableIsNamedOnce(String table) {
    log.topics = List.of("shop.public.lines", "shop.public.products");

    assertThat(warningsWhileFollowing(table))
        .singleElement()
        .asString()
        .contains('"' + table + '"', "names", "shop.public.products");
  }

  @Test
  void aTableThatMayWellExistRaisesNoAlarm() {
    log.topics =
        Stream.of("products", "logs", "sales_2026", "routes", "ma_e")
            .map(table -> "shop.public." + table)
            .toList();

    assertThat(
            warningsWhileFollowing(
                "PRODUCTS", "product", "archive.products", "tags", "sales_2027", "route", "maße"))
        .isEmpty();
  }

  @Test
  void whatCannotBeTracedClearsAndIsCounted() {
    RowFollower node = node();

    assertThat(keysLeftBy(node, new RowChange("products", Row.of(Map.of()), row(1L), 0))).isEmpty();
    assertThat(keysLeftBy(node, update("Kg=="))).isEmpty();
    fill(products);
    log.add("p", null);
    node.step();

    assertThat(keysIn(products)).isEmpty();
    assertThat(node.counts())
        .containsEntry(UNTRACEABLE_ROW_CLEARS, 2L)
        .containsEntry(UNREADABLE_ROW_EVENTS, 1L);
  }

  @Test
  void aKeyThatIsTooLongDoesNotHoldUpTheLog() {
    TieredCache<String, String> names = manager.cache("names", String.class, String.class).build();
    RowFollower node = node(names, TableMapping.toKey("products", "id", String.class, tags));

    log.add(update("\uD800".repeat(5_000)));
    run(2, node);

    assertThat(node.counts()).containsEntry(ROW_CHANGES, 1L);
    assertThat(problemsOf(node)).isEmpty();
  }

  @Test
  void aCacheWithKeysOfAnyClassLosesEachSpelling() {
    TieredCache<Object, String> any = manager.cache("any", Object.class, String.class).build();
    RowFollower node = node(any, TableMapping.toKey("products", "id", Object.class, tags));
    List<Object> keys = List.of(1, 1L, "1", 2L, new BigDecimal(2), 3L);
    keys.forEach(key -> any.put(key, "old"));

    log.add(update(1L));
    log.add(update(new BigDecimal(2)));
    node.step();

    assertThat(any.getAllPresent(keys)).containsOnlyKeys(3L);
  }

  static Stream<Arguments> encodings() {
    return Stream.of(
        arguments(19_782L, 19_782L),
        arguments(19_782L, LocalDate.parse("2024-02-29")),
        arguments(1_709_209_815_123L, LocalDateTime.parse("2024-02-29T12:30:15.123")),
        arguments(1_709_209_815_123_456L, LocalDateTime.parse("2024-02-29T12:30:15.123456")),
        arguments("2024-02-29T10:30:15.000000Z", Instant.parse("2024-02-29T10:30:15Z")),
        arguments(1_709_209_815_123_456_789L, LocalDateTime.parse("2024-02-29T12:30:15.123456789")),
        arguments("2024-02-29T12:30:15Z", LocalDateTime.parse("2024-02-29T12:30:15")),
        arguments("2024-02-29Z", LocalDate.parse("2024-02-29")),
        arguments("Af8=", "01ff"),
        arguments("Af8=", "01FF"),
        arguments("+/8=", "-_8"),
        arguments("AYag", "AYag"),
        arguments("AYag", 100_000L),
        arguments("Kg==", 42),
        arguments("BOI=", new BigDecimal("12.50")),
        arguments(
            "Ej5FZ+ibEtOkVkJmFBdAAA==", UUID.fromString("123e4567-e89b-12d3-a456-426614174000")));
  }

  @ParameterizedTest
  @MethodSource("encodings")
  void aValueWithoutItsTypeEndsTheKeysAndTagsThatItMayStandFor(Object sent, Object real) {
    TieredCache<Object, String> any = manager.cache("any", Object.class, String.class).build();
    TieredCache<String, String> texts = manager.cache("texts", String.class, String.class).build();
    TieredCache<Long, String> pages =
        manager.cache("pages", Long.class, String.class).tags((k, v) -> Set.of(v)).build();
    RowFollower[] nodes = {
      node(any, TableMapping.toKey("products", "id", Object.class, tags)),
      node(texts, TableMapping.toKey("products", "id", String.class, tags)),
      node(pages, TableMapping.toTag("products", "shop:{shop}:{id}", tags))
    };
    any.putAll(Map.of(real, "old", real.toString() + "0", "other"));
    texts.putAll(Map.of(real.toString(), "old", "other", "other"));
    pages.putAll(Map.of(1L, "shop:7:" + real, 2L, "shop:8:" + real));

    log.add(new RowChange("products", null, Row.withoutTypes(Map.of("shop", 7L, "id", sent)), 0));
    run(1, nodes);

    assertThat(any.getAllPresent(List.of(real, real + "0")).values()).containsOnly("other");
    assertThat(texts.getAllPresent(List.of(real.toString(), "other"))).containsOnlyKeys("other");
    assertThat(keysIn(pages)).containsOnly(2L);
  }

  @Test
  void nodesWhoseKeysHaveOtherTypesBothWork() {
    RowFollower typed = node();
    TieredCache<Object, String> any = manager.cache("any", Object.class, String.class).build();
    RowFollower untyped =
        node(renamed(any), TableMapping.toKey("products", "id", Object.class, tags));
    any.put(1L, "old");

    log.add(update(1L));
    run(1, typed, untyped);

    assertThat(any.getAllPresent(List.of(1L))).isEmpty();
  }

  @Test
  void aTemplateNamesATag() {
    TieredCache<Long, String> pages =
        manager.cache("pages", Long.class, String.class).tags((k, v) -> Set.of("p:" + k)).build();
    RowFollower node = node(pages, TableMapping.toTag("products", "p:{id}", tags));
    fill(pages);

    log.add(update(2L));
    log.add(update(null));
    node.step();

    assertThat(keysIn(pages)).containsOnly(1L, 3L);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TableMapping.toTag("products", "p:{id", tags))
        .withMessageContaining("like product:{id}");
  }

  @Test
  void oneNodeWorksAndAnotherGoesOnFromItsPlaceWhenItDies() {
    RowFollower dying = node();
    RowFollower standby = node();
    log.add(update(1L));
    run(2, dying, standby);
    assertThat(log.openReaders).isOne();
    fill(products);

    log.add(update(2L));
    run(1, standby);
    assertThat(keysIn(products)).hasSize(3);
    run(3, standby);

    assertThat(keysIn(products)).containsOnly(1L, 3L);
    assertThat(standby.counts()).containsEntry(ROW_CHANGES, 1L);
  }

  @Test
  void aNodeThatClosesItsCacheHandsOverAtOnce() {
    RowFollower closing = node(cache("other"), byId);
    Runnable unsubscribe = closing.subscribe(new CacheSubscriber<>(products, List.of(byId)));
    closing.step();
    RowFollower standby = node();
    fill(products);

    unsubscribe.run();
    closing.step();
    log.add(update(1L));
    run(1, standby);

    assertThat(keysIn(products)).containsOnly(2L, 3L);
  }

  @Test
  void eachSiteFollowsForItself() {
    RowFollower here = node();
    redis = new InProcessL2(clock, change -> {});
    TieredCache<Long, String> farAway = cache("far");
    RowFollower there = node(renamed(farAway), byId);
    fill(products);
    fill(farAway);

    log.add(update(2L));
    run(1, here, there);

    assertThat(keysIn(products)).containsOnly(1L, 3L);
    assertThat(keysIn(farAway)).containsOnly(1L, 3L);
  }

  @SuppressWarnings("unchecked")
  private static <K> TieredCache<K, String> renamed(TieredCache<K, String> cache) {
    return Reflection.newProxy(
        TieredCache.class,
        (proxy, method, args) ->
            switch (method.getName()) {
              case "name" -> "products";
              case "equals" -> proxy == args[0];
              default -> method.invoke(cache, args);
            });
  }

  @Test
  void aCacheThatNoNodeHadForAWhileCatchesUpWithoutDisturbingOthers() {
    TieredCache<Long, String> prices = cache("prices");
    node(prices, byId); // It dies at once.
    RowFollower node = node();
    fill(prices);
    log.add(update(1L));
    run(5, node);
    fill(products);

    node.subscribe(new CacheSubscriber<>(prices, List.of(byId)));
    node.step();

    assertThat(keysIn(prices)).containsOnly(2L, 3L);
    assertThat(keysIn(products)).hasSize(3);
  }

  @Test
  void nodesThatMapOneCacheDifferentlyBothWork() {
    RowFollower old = node();
    RowFollower next = node(products, TableMapping.toKey("prices", "id", Long.class, tags));
    fill(products);

    log.add(update(1L));
    log.add(new RowChange("prices", null, row(2L), 0));
    run(1, old, next);

    assertThat(keysIn(products)).containsOnly(3L);
  }

  @Test
  @SuppressWarnings("unchecked")
  void aChangeThatWasNotRecordedIsReadAgain() {
    boolean[] refuses = {false};
    AsyncTieredCache<Long, String> refusing =
        Reflection.newProxy(
            AsyncTieredCache.class,
            (proxy, method, args) -> failedFuture(new StoreException("not recorded", null)));
    TieredCache<Long, String> flaky =
        Reflection.newProxy(
            TieredCache.class,
            (proxy, method, args) ->
                refuses[0] && method.getName().equals("async")
                    ? refusing
                    : method.invoke(products, args));
    RowFollower node = node(flaky, byId);
    fill(products);

    refuses[0] = true;
    log.add(update(1L));
    run(4, node);
    assertThat(problemsOf(node)).singleElement().asString().contains("not recorded");
    refuses[0] = false;
    log.add(update(2L));
    run(2, node);

    assertThat(keysIn(products)).containsOnly(3L);
    assertThat(problemsOf(node)).isEmpty();
  }

  @Test
  void aNodeThatCannotReadHandsOverAtOnce() {
    RowFollower failing = node();
    RowFollower standby = node();
    fill(products);
    log.isDown = true;
    run(1, failing);
    log.isDown = false;

    log.add(update(1L));
    standby.step();

    assertThat(keysIn(products)).containsOnly(2L, 3L);
    assertThat(log.openReaders).isOne();
  }

  @Test
  void withoutRedisAllNodesWorkAndAfterwardsOne() {
    RowFollower first = node();
    RowFollower second = node();
    fill(products);

    redisIsDown = true;
    log.add(update(1L));
    run(4, second);
    assertThat(keysIn(products)).containsOnly(2L, 3L);
    redisIsDown = false;
    run(2, first, second);

    assertThat(log.openReaders).isOne();
  }

  @Test
  void aNewPartitionIsReadFromItsStart() {
    RowFollower node = node();
    fill(products);

    log.add("new", List.of(update(1L)));
    run(1, node);

    assertThat(keysIn(products)).containsOnly(2L, 3L);
  }

  @Test
  void entriesThatAreGoneOrTooManyMakeItClear() {
    RowFollower node = node();
    List<Runnable> losses =
        List.of(
            () -> log.partitions.put("recreated", log.partitions.remove("p")),
            () -> {
              log.add("recreated", List.of());
              log.first = 1;
            },
            () -> log.unreadAtEnd = Progress.MAX_ENTRIES_BEHIND + 1,
            () -> log.unreadAtEnd = 0);
    for (Runnable loss : losses) {
      fill(products);
      loss.run();
      run(1, node);
      assertThat(keysIn(products)).isEmpty();
    }
    fill(products);
    run(2, node);
    assertThat(keysIn(products)).hasSize(3);
  }

  @Test
  void everyNodeShowsTheSitesLag() {
    RowFollower working = node();
    RowFollower standby = node();
    run(20, working, standby);
    assertThat(standby.counts().get(ROW_LAG_MILLIS)).isLessThanOrEqualTo(2_000);
    assertThat(problemsOf(standby)).isEmpty();

    log.unreadAtEnd = 1;
    run(12, working, standby);

    assertThat(problemsOf(standby)).containsExactly("Following row changes is 12 s behind");
    log.unreadAtEnd = 0;
    log.add(update(1L));
    run(2, working, standby);
    assertThat(problemsOf(standby)).isEmpty();
  }

  @Test
  void aDelayBeforeTheLogCountsAsLag() {
    RowFollower node = node();

    log.add(new RowChange("products", null, row(1L), START - 60_000));
    node.step();
    run(1, node);

    assertThat(node.counts())
        .containsEntry(TOTAL_ROW_DELAY_MILLIS, 60_000L)
        .containsEntry(ROW_LAG_MILLIS, 61_000L);
  }

  @Test
  void aSiteOnAReplicaInvalidatesTwice() {
    repeatMillis = 5_000;
    RowFollower node = node();
    run(5, node);
    assertThat(keysLeftBy(node, update(1L))).containsOnly(2L, 3L);
    fill(products);

    run(5, node);

    assertThat(keysIn(products)).containsOnly(2L, 3L);
  }
}
