package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tieredcache.Database.Gate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** No load, node or cache keeps another from the origin, or floods it. */
class FairLoadsTest {
  @RegisterExtension final Nodes nodes = new Nodes();

  private final Database<Integer, String> database = new Database<>();
  private final FakeTime time = new FakeTime();

  private static CacheBuilder<Integer, String> rows(TieredCacheManager node) {
    return node.cache("rows", Integer.class, String.class);
  }

  @Test
  void aLoadThatWaitsForAPlaceLeavesItsKeyToOtherNodes() {
    TieredCache<Integer, String> busy =
        rows(nodes.start()).maximumConcurrentLoads(1).build(database);
    TieredCache<Integer, String> idle = rows(nodes.start()).build(id -> "from the idle node");
    Gate gate = database.holdNextQueryInIo();
    CompletableFuture<String> running = busy.async().get(0);
    gate.awaitQuery();
    CompletableFuture<String> waiting = busy.async().get(1);
    busy.getIfPresent(2); // Redis answers in order, so it has seen the request for the lease.

    assertThat(idle.get(1)).isEqualTo("from the idle node");
    assertThat(waiting).isNotDone();

    gate.open();
    assertThat(waiting.join()).isEqualTo("from the idle node");
    assertThat(running.join()).isNull();
    assertThat(busy.get(3)).isNull();
    assertThat(database.queries()).containsExactly(Set.of(0), Set.of(3));
  }

  @Test
  void aReaderThatLosesTheLeaseAgainAndAgainLoadsForItself() {
    nodes.mayLeaveLeases();
    TieredCache<Integer, String> writer = rows(nodes.start()).build();
    TieredCacheManager node = nodes.start(builder -> builder.timekeeper(time));
    TieredCache<Integer, String> reader = rows(node).build(id -> "own");
    Runnable changeAndReload =
        () -> {
          CompletableFuture<Void> loading = new CompletableFuture<>();
          writer.invalidate(1);
          writer
              .async()
              .get(
                  1,
                  id -> {
                    loading.complete(null);
                    return new CompletableFuture<String>();
                  });
          loading.join();
        };
    changeAndReload.run();
    CompletableFuture<String> read = reader.async().get(1);

    // The reader's clock stands still, so it asks only while the other node holds the lease.
    for (int change = 0; change < 2; change++) {
      eventually(() -> assertThat(time.hasTimerWithin(Duration.ofMillis(1))).isTrue());
      // Leases that follow each other within 100 ms of Redis's time count as one load.
      await().during(Duration.ofMillis(150)).until(() -> !read.isDone());
      changeAndReload.run();
      time.advance(Duration.ofMillis(1));
    }

    assertThat(read).succeedsWithin(Nodes.PATIENCE).isEqualTo("own");
    assertThat(reader.getIfPresent(1)).isNull();
  }

  @Test
  void refreshesOfAllCachesShareOneLimit() {
    TieredCacheManager node =
        nodes.start(
            Nodes.Store.IN_PROCESS,
            builder -> builder.timekeeper(time).maximumConcurrentRefreshes(6));
    Semaphore rowsToReturn = new Semaphore(0);
    AtomicInteger running = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();
    List<TieredCache<Integer, String>> caches = new ArrayList<>();
    for (int i = 0; i < 10; i++) {
      TieredCache<Integer, String> cache =
          node.cache("cache" + i, Integer.class, String.class)
              .build(
                  id -> {
                    most.accumulateAndGet(running.incrementAndGet(), Math::max);
                    rowsToReturn.acquire();
                    running.decrementAndGet();
                    return "new";
                  });
      caches.add(cache);
      for (int id = 0; id < 10; id++) {
        cache.put(id, "old");
        cache.expire(id);
        assertThat(cache.get(id)).isEqualTo("old");
      }
      int expected = i == 0 ? 3 : 6;
      eventually(() -> assertThat(running).hasValue(expected));
    }

    rowsToReturn.release(100);

    eventually(() -> assertThat(caches).allMatch(cache -> cache.stats().loads() == 10));
    assertThat(most).hasValue(6);
  }
}
