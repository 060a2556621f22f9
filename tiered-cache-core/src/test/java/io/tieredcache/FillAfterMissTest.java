package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Nodes.inBackground;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.Database.Gate;
import io.tieredcache.Lookup.Source;
import io.tieredcache.Nodes.Store;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.CacheAccess.FillOption;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.LockAccess;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A fill that takes no lease yields to all that would have refused or ended one. */
class FillAfterMissTest {
  private static final Duration HOUR = Duration.ofHours(1);

  @RegisterExtension final Nodes nodes = new Nodes();
  private TieredCacheManager node;
  private TieredCache<Long, String> cache;

  private static TieredCache<Long, String> open(TieredCacheManager manager) {
    return manager.cache("c", Long.class, String.class).build();
  }

  private void use(TieredCacheManager started) {
    node = started;
    cache = open(node);
  }

  private Fence fence() {
    node.sync();
    return ManagerAccess.of(node).fence();
  }

  private CompletableFuture<Boolean> fill(long key, String value, Fence fence) {
    return CacheAccess.of(cache).fill(key, value, fence, Set.of(FillOption.AFTER_MISS));
  }

  private boolean fill(long key, String value) {
    return fill(key, value, fence()).join();
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void itLeavesAFreshRecordAndTakesThatIntoL1(Store store) {
    use(nodes.start(store));
    assertThat(fill(1, "first")).isTrue();
    LockAccess.of(cache).dropLocally(1L);

    assertThat(fill(1, "second")).isFalse();

    assertThat(cache.lookup(1L).source()).isEqualTo(Source.L1);
    assertThat(cache.get(1L)).isEqualTo("first");
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void itYieldsToALoadUnderWay(Store store) {
    use(nodes.start(store));
    Database<Long, String> database = new Database<>();
    database.set(1L, "loaded");
    Gate gate = database.holdNextQuery();
    var load = inBackground(() -> cache.get(1L, database));
    gate.awaitQuery();

    assertThat(fill(1, "filled")).isFalse();
    gate.open();

    assertThat(load.join()).isEqualTo("loaded");
    assertThat(cache.get(1L)).isEqualTo("loaded");
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void itYieldsToALockFromBeforeItsFence(Store store) {
    use(nodes.start(store));
    for (List<Long> locked : Arrays.asList(List.of(1L), null)) {
      LockAccess.of(cache).lockAsync(locked, 7, HOUR).join();
      assertThat(fill(1, "under the lock")).isFalse();
      assertThat(cache.get(1L)).isNull();

      LockAccess.of(cache).unlockAsync(locked, 7).join();
      assertThat(fill(1, "after")).isTrue();
    }
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void aLockThatRunsOutFencesWhatWasReadUnderIt(Store store) {
    use(nodes.start(store));
    Fence underLock;
    do {
      LockAccess.of(cache).lockAsync(List.of(1L, 2L), 7, Duration.ofMillis(200)).join();
      underLock = fence();
    } while (fill(2, "too slow to see the lock"));
    eventually(() -> assertThat(fill(2, "after")).isTrue());

    assertThat(fill(1, "old", underLock).join()).isFalse();
  }

  @Test
  void itLosesToAChangeThatOvertakesItOnTheWayToRedis() {
    TieredCache<Long, String> other = open(nodes.start());
    for (Runnable change : List.<Runnable>of(() -> other.invalidate(1L), other::clear)) {
      assertThat(fillOvertakenBy(change)).isFalse();
      assertThat(other.get(1L)).isNull();
    }
  }

  @Test
  void changesOfOtherKeysDoNotStopItHoweverMany() {
    TieredCache<Long, String> other = open(nodes.start());
    Runnable changes =
        () -> {
          for (int change = 0; change < 300; change++) {
            other.invalidate(2L);
          }
        };

    assertThat(fillOvertakenBy(changes)).isTrue();

    assertThat(other.get(1L)).isEqualTo("filled");
  }

  /** Holds a fill of key 1 back on the network, where its node can hear of nothing either. */
  private boolean fillOvertakenBy(Runnable meanwhile) {
    try (Link link = Link.to(RedisServer.shared());
        TieredCacheManager distant =
            nodes.start(builder -> builder.redis(link.redisUri()).timekeeper(new FakeTime()))) {
      use(distant);
      assertThat(cache.get(1L)).isNull();
      Fence fence = fence();
      link.freeze();
      CompletableFuture<Boolean> fill = fill(1, "filled", fence);
      meanwhile.run();
      link.restore();

      boolean stored = fill.join();
      assertThat(cache.get(1L)).isEqualTo(stored ? "filled" : null);
      return stored;
    }
  }
}
