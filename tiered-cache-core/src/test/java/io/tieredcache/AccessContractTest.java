package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Nodes.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.Database.Gate;
import io.tieredcache.Lookup.Source;
import io.tieredcache.Nodes.Store;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.CacheAccess.FillOption;
import io.tieredcache.adapter.CacheAccess.PutOutcome;
import io.tieredcache.adapter.EntryAccess;
import io.tieredcache.adapter.EntryAccess.Isolation;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.LockAccess;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.adapter.Update;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What adapters rely on, whichever store is behind the cache. */
@ParameterizedClass
@EnumSource(Store.class)
class AccessContractTest {
  private static final Duration HOUR = Duration.ofHours(1);

  @RegisterExtension final Nodes nodes = new Nodes();
  private final Store store;
  private TieredCacheManager node;
  private TieredCache<Long, String> cache;
  private CacheAccess<Long, String> access;

  AccessContractTest(Store store) {
    this.store = store;
  }

  @BeforeEach
  void start() {
    node = nodes.start(store);
    open();
  }

  private void open() {
    cache = node.cache("c", Long.class, String.class).jitter(Jitter.none()).build();
    access = CacheAccess.of(cache);
  }

  private void emptyL1() {
    access.close();
    open();
  }

  private boolean fill(long key, String value, FillOption... options) {
    node.sync();
    return access.fill(key, value, ManagerAccess.of(node).fence(), Set.of(options)).join();
  }

  @Test
  void aFillStoresOnlyWhatIsMissingUnlessItOverwrites() {
    assertThat(fill(1, "first")).isTrue();
    assertThat(fill(1, "second")).isFalse();
    assertThat(cache.get(1L)).isEqualTo("first");

    assertThat(fill(1, "third", FillOption.OVERWRITE)).isTrue();
    assertThat(fill(2, null)).isTrue();
    emptyL1();
    assertThat(cache.get(1L)).isEqualTo("third");
    assertThat(cache.lookup(2L).source()).isEqualTo(Source.L2);
  }

  @Test
  void aFencedPutLosesToAnyChangeOfItsKeyAndToNoOther() {
    for (Runnable change : List.<Runnable>of(() -> cache.invalidate(1L), cache::clear)) {
      Fence fence = ManagerAccess.of(node).fence();
      change.run();

      assertThat(access.putIfUnchanged(1L, "old", fence, List.of()).join())
          .isEqualTo(PutOutcome.NOT_RECORDED);
      assertThat(cache.get(1L)).isNull();
    }

    Fence fence = ManagerAccess.of(node).fence();
    cache.invalidate(2L);
    assertThat(access.putIfUnchanged(1L, "new", fence, List.of()).join())
        .isEqualTo(PutOutcome.STORED);
    assertThat(access.putIfUnchanged(1L, "rival", fence, List.of()).join())
        .isEqualTo(PutOutcome.NOT_RECORDED);
    assertThat(cache.lookup(1L).source()).isEqualTo(Source.L1);
    emptyL1();
    assertThat(cache.get(1L)).isEqualTo("new");
  }

  @Test
  void aListenerHasHeardOfAChangeWhenItsCallReturns() {
    TieredCacheManager stalled = nodes.start(store, builder -> builder.executor(task -> {}));
    TieredCache<Long, String> heard = stalled.cache("heard", Long.class, String.class).build();
    List<CacheEvent.Kind> kinds = new CopyOnWriteArrayList<>();
    EntryAccess.of(heard).addListener(event -> kinds.add(event.kind()), Runnable::run);

    heard.put(1L, "one");

    assertThat(kinds).containsExactly(CacheEvent.Kind.PUT);
  }

  @Test
  void aFillLosesToAnyChangeSinceItsFence() {
    for (Runnable change : List.<Runnable>of(() -> cache.invalidate(1L), cache::clear)) {
      Fence fence = ManagerAccess.of(node).fence();
      change.run();

      assertThat(access.fill(1L, "old", fence, Set.of(FillOption.OVERWRITE)).join()).isFalse();
      assertThat(cache.get(1L)).isNull();
    }
  }

  @Test
  void aFillYieldsToALoadUnderWay() {
    Database<Long, String> database = new Database<>();
    database.set(1L, "loaded");
    Gate gate = database.holdNextQuery();
    var load = inBackground(() -> cache.get(1L, database));
    gate.awaitQuery();

    assertThat(fill(1, "filled")).isFalse();
    gate.open();
    assertThat(load.join()).isEqualTo("loaded");
  }

  @ParameterizedTest
  @EnumSource(Isolation.class)
  void anUpdateAppliesEachDecision(Isolation isolation) {
    List<String> seen = new ArrayList<>();
    for (Update<String> decision :
        List.<Update<String>>of(
            Update.keep(),
            Update.fill("filled"),
            Update.<String>put("put").livingFor(HOUR),
            Update.amend("amended"))) {
      EntryAccess.of(cache)
          .update(
              1L,
              isolation,
              value -> {
                seen.add(value);
                return decision;
              });
    }

    assertThat(seen).containsExactly(null, null, "filled", "put");
    emptyL1();
    assertThat(cache.get(1L)).isEqualTo("amended");
    assertThat(EntryAccess.of(cache).remainingLife(1L))
        .isBetween(HOUR.minusMinutes(1), HOUR.plusMinutes(1));
    EntryAccess.of(cache).update(1L, isolation, value -> Update.remove());
    assertThat(cache.get(1L)).isNull();
  }

  @ParameterizedTest
  @EnumSource(Isolation.class)
  void anUpdateStartsOverAfterAChange(Isolation isolation) {
    for (int round = 0; round < 2; round++) { // The key is missing at first, and then present.
      AtomicBoolean disturbed = new AtomicBoolean();
      EntryAccess.of(cache)
          .update(
              1L,
              isolation,
              value -> {
                if (!disturbed.getAndSet(true)) {
                  cache.put(1L, "between");
                }
                return Update.put(value + "!");
              });

      assertThat(cache.get(1L)).isEqualTo("between!");
    }
  }

  @Test
  void anUpdateThatThrowsChangesNothing() {
    RuntimeException failure = new IllegalStateException();

    assertThatThrownBy(
            () ->
                EntryAccess.of(cache)
                    .update(
                        1L,
                        Isolation.LEASED,
                        value -> {
                          throw failure;
                        }))
        .isSameAs(failure);
    assertThat(cache.putIfAbsent(1L, "free")).isNull();
  }

  @Test
  void touchMovesTheDeadlineBothWays() {
    assertThat(EntryAccess.of(cache).touch(1L, HOUR).join()).isFalse();
    cache.put(1L, "value");

    assertThat(EntryAccess.of(cache).touch(1L, HOUR).join()).isTrue();
    emptyL1();
    assertThat(cache.get(1L)).isEqualTo("value");
    assertThat(EntryAccess.of(cache).remainingLife(1L)).isBetween(HOUR.minusMinutes(1), HOUR);

    assertThat(EntryAccess.of(cache).touch(1L, Duration.ZERO).join()).isTrue();
    assertThat(cache.get(1L)).isNull();
    assertThat(EntryAccess.of(cache).remainingLife(1L)).isZero();
  }

  @Test
  void aLockRefusesFillsUntilEachOwnerUnlocks() {
    cache.put(1L, "old");
    LockAccess.of(cache).lockAsync(List.of(1L), 7, HOUR).join();
    LockAccess.of(cache).lockAsync(List.of(1L), 8, HOUR).join();
    LockAccess.of(cache).unlockAsync(List.of(1L), 7).join();

    assertThat(fill(1, "filled")).isFalse();
    assertThat(cache.get(1L, key -> "loaded")).isEqualTo("loaded");
    assertThat(cache.get(1L)).isNull();
    assertThat(fill(2, "another key")).isTrue();

    LockAccess.of(cache).unlockAsync(List.of(1L), 8).join();
    assertThat(fill(1, "filled")).isTrue();
  }

  @Test
  void aLockOnTheCacheClearsItAndRefusesAllFills() {
    cache.put(1L, "old");
    LockAccess.of(cache).lockAsync(null, 7, HOUR).join();

    assertThat(cache.get(1L)).isNull();
    assertThat(fill(2, "filled")).isFalse();
    LockAccess.of(cache).unlockAsync(null, 7).join();
    assertThat(fill(2, "filled")).isTrue();
  }

  @Test
  void aLocksExpiryFencesWhatWasReadUnderIt() {
    Fence underLock;
    do {
      LockAccess.of(cache).lockAsync(List.of(1L), 7, Duration.ofMillis(200)).join();
      underLock = ManagerAccess.of(node).fence();
    } while (fill(1, "too slow to see the lock"));

    eventually(() -> assertThat(fill(1, "after")).isTrue());
    assertThat(access.fill(1L, "old", underLock, Set.of(FillOption.OVERWRITE)).join()).isFalse();
  }

  @Test
  void keyPagesListOneCache() {
    Map<Long, String> entries =
        LongStream.range(0, 2_500).boxed().collect(Collectors.toMap(key -> key, key -> "v"));
    cache.putAll(entries);
    cache.invalidate(0L);
    entries.remove(0L);
    node.cache("c2", Long.class, String.class).build().put(-1L, "other");

    assertThat(keys()).isEqualTo(entries.keySet());
  }

  @Test
  void whatWasClearedIsFreedInTheBackground() {
    cache.put(1L, "value");
    cache.clear();

    eventually(() -> assertThat(keys()).isEmpty());
  }

  private Set<Long> keys() {
    Set<Long> keys = new HashSet<>();
    EntryAccess.of(cache).keyPages().forEachRemaining(keys::addAll);
    return keys;
  }
}
