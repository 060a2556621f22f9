package io.tieredcache;

import static io.tieredcache.Nodes.PATIENCE;
import static io.tieredcache.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Changes that loaders, functions and stages make keep their order, and wait for nobody in vain.
 */
class NestedChangesTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final TieredCache<Integer, Integer> cache =
      nodes
          .start(Nodes.Store.IN_PROCESS)
          .cache("rows", Integer.class, Integer.class)
          .loadTimeout(Duration.ofMinutes(5))
          .build();

  /** The race lies inside CompletableFuture, where no latch can force it. */
  @Test
  void aStageOfAnAsyncComputeMayChangeItsKey() {
    for (int i = 0; i < 2_000; i++) {
      cache.async().compute(1, (key, value) -> 1);
      assertThat(cache.async().compute(1, (key, value) -> 2).thenRun(() -> cache.invalidate(1)))
          .succeedsWithin(PATIENCE);
    }
  }

  @Test
  void aLoaderMayChangeAKeyWhoseAsyncUpdateWaitsForIt() {
    CompletableFuture<Integer> read =
        Nodes.inBackground(
            () ->
                cache.get(
                    1,
                    key -> {
                      cache.async().putIfAbsent(1, 5);
                      cache.putAll(Map.of(1, 1, 2, 2));
                      return 1;
                    }));

    assertThat(read).succeedsWithin(PATIENCE).isEqualTo(1);
    assertThat(cache.getIfPresent(1)).isEqualTo(1);
  }

  @Test
  void aChangeInsideABlockingComputeKeepsItsOrder() throws InterruptedException {
    CompletableFuture<Integer> gate = new CompletableFuture<>();
    cache.async().compute(2, (key, value) -> gate.join());
    CompletableFuture<Void> earlier = cache.async().put(2, 1);
    Thread later =
        new Thread(
            () ->
                cache.compute(
                    1,
                    (key, value) -> {
                      cache.put(2, 2);
                      return 1;
                    }));
    later.start();
    eventually(
        () -> assertThat(later.getState()).isIn(Thread.State.WAITING, Thread.State.TERMINATED));

    gate.complete(0);
    earlier.join();
    later.join();

    assertThat(cache.getIfPresent(2)).isEqualTo(2);
  }
}
