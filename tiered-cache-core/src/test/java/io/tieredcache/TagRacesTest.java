package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Nodes.inBackground;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.Database.Gate;
import io.tieredcache.Lookup.Source;
import io.tieredcache.Nodes.Store;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.CacheAccess.FillOption;
import io.tieredcache.adapter.CacheAccess.PutOutcome;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.LockAccess;
import io.tieredcache.adapter.ManagerAccess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is under way when a tag is invalidated or locked must not outlive that. */
class TagRacesTest {
  private static final Duration HOUR = Duration.ofHours(1);

  @RegisterExtension final Nodes nodes = new Nodes();
  private final Database<Integer, String> database = new Database<>();

  private static CacheBuilder<Integer, String> tagged(TieredCacheManager node) {
    return TagsTest.tagged(node, "c");
  }

  private static LockAccess<String, ?> tagsOf(TieredCacheManager node) {
    return LockAccess.of(ManagerAccess.of(node).tagCache());
  }

  @ParameterizedTest
  @MethodSource("io.tieredcache.Style#onEachStore")
  void aLoadIsFencedByTheTagsOfItsResult(Store store, Style style) {
    TieredCacheManager node = nodes.start(store);
    var cache = style.build(tagged(node), database);
    database.set(1, "old a");
    Gate gate = database.holdNextQuery();
    var load = inBackground(() -> style.get(cache, 1));
    gate.awaitQuery();

    database.set(1, "new a");
    node.invalidateTag("a");
    var later = cache.async().get(1);
    gate.open();

    assertThat(load.join()).isEqualTo("old a");

    assertThat(later.join()).isEqualTo("new a");
    assertThat(cache.get(1)).isEqualTo("new a");
    assertThat(cache.stats().refusedFills()).isEqualTo(1);
  }

  /** Starts a load that will leave no entry, runs the task, and returns what a later read gets. */
  private @Nullable String readBehindUncachedLoad(
      TieredCacheManager node, boolean loadThrows, Runnable meanwhile) {
    var cache = tagged(node).nullTimeToLive(Duration.ZERO).build().async();
    CompletableFuture<String> row = new CompletableFuture<>();
    var unused = cache.get(1, key -> row);
    meanwhile.run();
    var later = cache.get(1, key -> CompletableFuture.completedFuture("new a"));
    if (loadThrows) {
      row.completeExceptionally(new NoSuchElementException());
    } else {
      row.complete(null);
    }
    return later.exceptionally(failure -> null).join();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anEarlierLoadThatLeavesNoEntryAnswersNoReadAfterATagsChange(boolean loadThrows) {
    TieredCacheManager node = nodes.start(Store.IN_PROCESS);

    assertThat(readBehindUncachedLoad(node, loadThrows, () -> node.invalidateTag("a")))
        .isEqualTo("new a");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void norUnderATagsLock(boolean loadThrows) {
    TieredCacheManager node = nodes.start(Store.IN_PROCESS);
    tagsOf(node).lockAsync(List.of("a"), 7, HOUR).join();

    assertThat(readBehindUncachedLoad(node, loadThrows, () -> {})).isEqualTo("new a");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void butItIsSharedIfNoTagChangesMeanwhile(boolean loadThrows) {
    FakeTime time = new FakeTime();
    TieredCacheManager node = nodes.start(time);
    node.invalidateTag("a");
    tagsOf(node).lockAsync(List.of("a"), 7, HOUR).join();
    tagsOf(node).unlockAsync(List.of("a"), 7).join();
    time.advance(Duration.ofSeconds(1));
    Runnable changeOfAKey = () -> TagsTest.tagged(node, "other").build().invalidate(1);

    assertThat(readBehindUncachedLoad(node, loadThrows, changeOfAKey)).isNull();
  }

  @Test
  void aValueThatCannotBeStoredAnswersNoLaterRead() {
    TieredCacheManager node = nodes.start(Store.IN_PROCESS);
    var cache = tagged(node).build().async();
    CompletableFuture<String> row = new CompletableFuture<>();
    var load = cache.get(1, key -> row);

    node.invalidateTag("a");
    var later = cache.get(1, key -> CompletableFuture.completedFuture("new a"));
    row.complete("old a \uffff");

    assertThat(load.join()).startsWith("old");
    assertThat(later.join()).isEqualTo("new a");
  }

  @Test
  void whoeverWasWaitingAlreadyStillGetsThatLoadsValue() {
    TieredCacheManager node = nodes.start(Store.IN_PROCESS);
    var cache = tagged(node).build();
    CompletableFuture<String> row = new CompletableFuture<>();
    var load = cache.async().get(1, key -> row);
    var waiting = cache.async().get(1, key -> CompletableFuture.completedFuture("new a"));

    node.invalidateTag("a");
    row.complete("old a");

    assertThat(waiting.join()).isEqualTo(load.join()).isEqualTo("old a");
  }

  @Test
  void alsoOnANodeThatHasNotHeardAndAfterTheTagHasANewToken() {
    TieredCacheManager writer = nodes.start();
    var written = tagged(writer).build();
    var cache = tagged(nodes.startWithoutChannels(any -> {})).build(database);
    database.set(1, "old a");
    database.set(2, "old b");
    Gate first = database.holdNextQuery();
    var fenced = inBackground(() -> cache.get(1));
    first.awaitQuery();
    Gate second = database.holdNextQuery();
    var spared = inBackground(() -> cache.get(2));
    second.awaitQuery();

    writer.invalidateTag("a");
    written.put(3, "new a");
    first.open();
    second.open();
    CompletableFuture.allOf(fenced, spared).join();

    assertThat(written.getAllPresent(List.of(1, 2, 3))).containsOnlyKeys(2, 3);
    assertThat(cache.getAllPresent(List.of(1, 2, 3))).containsOnlyKeys(2, 3);
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void aRefreshIsFencedToo(Store store) {
    TieredCacheManager node = nodes.start(store);
    var cache = tagged(node).build(database);
    cache.put(1, "first b");
    cache.expire(1);
    database.set(1, "old a");
    Gate gate = database.holdNextQuery();
    assertThat(cache.get(1)).isEqualTo("first b");
    gate.awaitQuery();

    database.set(1, "new a");
    node.invalidateTag("a");
    gate.open();

    eventually(() -> assertThat(cache.get(1)).isEqualTo("new a"));
    eventually(() -> assertThat(cache.stats().refusedFills()).isEqualTo(1));
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void anUpdateStartsOverIfItsValueEndsMeanwhile(Store store) {
    TieredCacheManager node = nodes.start(store);
    var cache = tagged(node).build();
    cache.put(1, "old a");
    List<String> seen = new ArrayList<>();

    String result =
        cache.compute(
            1,
            (key, value) -> {
              seen.add(value);
              if (seen.size() <= 2) {
                node.invalidateTag("a");
              }
              return "from-" + seen.size() + " a";
            });

    assertThat(seen).containsExactly("old a", null, null);
    assertThat(cache.get(1)).isEqualTo(result).isEqualTo("from-3 a");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aWaitingPutDoesNotOvertakeItsNodesLaterInvalidation(boolean byAdapter) {
    TieredCacheManager node = nodes.start();
    var cache = tagged(node).build();
    CompletableFuture<String> released = new CompletableFuture<>();
    var earlier = cache.async().compute(1, (key, value) -> released.join());
    var put = cache.async().put(1, "old a");

    if (byAdapter) {
      ManagerAccess.of(node).tagCache().invalidate("a");
    } else {
      node.invalidateTag("a");
    }
    released.complete("first");
    CompletableFuture.allOf(earlier, put).join();

    assertThat(cache.get(1)).isNull();
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void anAdaptersFenceCoversTheTags(Store store) {
    TieredCacheManager node = nodes.start(store);
    var cache = tagged(node).build();
    var access = CacheAccess.of(cache);
    cache.put(5, "dead given");
    Fence fence = ManagerAccess.of(node).fence();
    node.invalidateTag("given");
    Set<FillOption> afterMiss = Set.of(FillOption.AFTER_MISS);

    assertThat(access.fill(1, "v given", fence, afterMiss).join()).isFalse();
    assertThat(access.fill(2, "v", fence, Set.of(), Set.of("given")).join()).isFalse();
    assertThat(access.putIfUnchanged(3, "v", fence, List.of(), Set.of("given")).join())
        .isEqualTo(PutOutcome.NOT_RECORDED);
    assertThat(access.putIfUnchanged(4, "v", fence, List.of(), Set.of("b")).join())
        .isEqualTo(PutOutcome.STORED);
    Fence later = ManagerAccess.of(node).fence();
    assertThat(access.fill(5, "v given", later, afterMiss, Set.of("b")).join()).isTrue();

    assertThat(cache.getAll(Site.keys(1, 6))).containsOnlyKeys(4, 5);
    node.invalidateTag("b");
    assertThat(cache.getAll(Site.keys(1, 6))).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void nothingIsStoredUnderALockedTag(Store store) {
    TieredCacheManager node = nodes.start(store);
    var cache = tagged(node).build();
    cache.putAll(Map.of(1, "v a", 2, "v b"));

    tagsOf(node).lockAsync(List.of("a"), 7, HOUR).join();

    assertThat(cache.get(1, key -> "loaded a")).isEqualTo("loaded a");
    cache.put(2, "put a");

    Fence fence = ManagerAccess.of(node).fence();
    var access = CacheAccess.of(cache);
    assertThat(access.fill(4, "v a", fence, Set.of(FillOption.AFTER_MISS)).join()).isFalse();
    assertThat(access.putIfUnchanged(5, "v a", fence, List.of()).join())
        .isEqualTo(PutOutcome.NOT_RECORDED);
    assertThat(cache.getAll(Site.keys(1, 6))).isEmpty();

    tagsOf(node).unlockAsync(List.of("a"), 7).join();
    cache.put(1, "put a");
    assertThat(cache.get(1)).isEqualTo("put a");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aReadAfterTheOwnersCommitDoesNotShareALoadFromUnderTheLock(boolean unlocksFirst) {
    TieredCacheManager node = nodes.start(Store.IN_PROCESS);
    var cache = tagged(node).build(database);
    tagsOf(node).lockAsync(List.of("a"), 7, HOUR).join();
    database.set(1, "old a");
    Gate gate = database.holdNextQuery();
    var load = inBackground(() -> cache.get(1));
    gate.awaitQuery();

    database.set(1, "new a");
    var later = Site.keys(0, 3).stream().map(each -> cache.async().get(1)).toList();
    if (unlocksFirst) {
      tagsOf(node).unlockAsync(List.of("a"), 7).join();
    }
    gate.open();

    assertThat(load.join()).isEqualTo("old a");
    assertThat(later).extracting(CompletableFuture::join).containsOnly("new a");
  }

  @Test
  void norOnANodeThatStartedAfterTheLock() {
    tagsOf(nodes.start()).lockAsync(List.of("a"), 7, HOUR).join();
    var cache = tagged(nodes.start()).build(database);
    database.set(1, "old a");
    Gate gate = database.holdNextQuery();
    var load = inBackground(() -> cache.get(1));
    gate.awaitQuery();

    database.set(1, "new a");
    var later = cache.async().get(1);
    gate.open();

    assertThat(load.join()).isEqualTo("old a");
    assertThat(later.join()).isEqualTo("new a");
  }

  @Test
  void aWaitingRefreshKeepsTheGivenTagsOfAnEntryThatEndsMeanwhile() {
    TieredCacheManager node =
        nodes.start(Store.IN_PROCESS, builder -> builder.maximumConcurrentRefreshes(1));
    var cache = node.cache("c", Integer.class, String.class).build(database);
    for (int key : List.of(1, 2)) {
      database.set(key, "refreshed");
      cache.put(key, "old", CallOptions.defaults().withTags("t" + key));
      cache.expire(key);
    }
    Gate gate = database.holdNextQuery();
    assertThat(cache.get(1)).isEqualTo("old");
    gate.awaitQuery();
    assertThat(cache.get(2)).isEqualTo("old");

    node.invalidateTag("t2");
    gate.open();
    eventually(() -> assertThat(cache.getIfPresent(2)).isEqualTo("refreshed"));

    node.invalidateTag("t2");
    assertThat(cache.getIfPresent(2)).isNull();
  }

  @Test
  void theLockOfADeadOwnerRunsOut() {
    TieredCacheManager node = nodes.start();
    var cache = tagged(node).build(key -> "v a");
    tagsOf(node).lockAsync(List.of("a"), 7, Duration.ofMillis(20)).join();

    eventually(() -> assertThat(cache.lookup(1).source()).isEqualTo(Source.L1));
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void theKeysOfAnAdaptersCacheCanActAsTags(Store store) {
    TieredCacheManager node = nodes.start(store);
    var cache = node.cache("tables", String.class, Object.class).build();
    var access = LockAccess.of(cache);
    cache.put("row", "no token");
    Fence fence = ManagerAccess.of(node).fence();

    assertThat(access.stamp(List.of("a", "row"), fence, () -> 1L).join()).containsExactly(1L, 1L);
    assertThat(access.stamp(List.of("a", "b"), fence, () -> 2L).join()).containsExactly(1L, 2L);
    assertThat(access.getIfLocal("row")).isEqualTo(1L);

    cache.invalidate("a");
    access.lockAsync(List.of("b"), 7, HOUR).join();
    Fence later = ManagerAccess.of(node).fence();
    assertThat(access.stamp(List.of("a"), fence, () -> 3L).join()).isNull();
    assertThat(access.stamp(List.of("b"), later, () -> 3L).join()).isNull();
    assertThat(access.stamp(List.of("a"), later, () -> 3L).join()).containsExactly(3L);
  }
}
