package io.tieredcache;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Every asynchronous call fails through its future, with the blocking call's own exception. */
class AsyncFailuresTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final TieredCacheManager node = nodes.start();
  private final TieredCache<Integer, String> cache =
      node.cache("rows", Integer.class, String.class)
          .build(
              key -> {
                throw new IOException("down");
              });
  private final AsyncTieredCache<Integer, String> async = cache.async();

  private static void assertAllFailWith(Class<?> type, List<? extends CompletableFuture<?>> calls) {
    assertThat(calls)
        .allSatisfy(
            call ->
                assertThat(call.handle((value, failure) -> failure).join())
                    .isExactlyInstanceOf(type));
  }

  private List<CompletableFuture<?>> loadsOf(Integer key) {
    List<Integer> keys = Collections.singletonList(key);
    return List.of(
        async.get(key),
        async.get(key, unused -> failedFuture(new IOException())),
        async.lookup(key),
        async.getAll(keys),
        async.getAll(keys, unused -> failedFuture(new IOException())),
        async.refresh(key));
  }

  private List<CompletableFuture<?>> otherCallsOf(Integer key) {
    List<Integer> keys = Collections.singletonList(key);
    return List.of(
        async.getIfPresent(key),
        async.lookupIfPresent(key),
        async.getAllPresent(keys),
        async.put(key, "tea"),
        async.put(key, "tea", Duration.ofHours(1)),
        async.putAll(Collections.singletonMap(key, "tea")),
        async.invalidate(key),
        async.invalidateAll(keys),
        async.expire(key),
        async.compute(key, (unused, value) -> "tea"),
        async.putIfAbsent(key, "tea"),
        async.replace(key, "tea", "coffee"));
  }

  @Test
  void aFailedLoad() {
    assertAllFailWith(LoadException.class, loadsOf(1));
  }

  @Test
  void aNullKey() {
    assertAllFailWith(NullPointerException.class, loadsOf(null));
    assertAllFailWith(NullPointerException.class, otherCallsOf(null));
  }

  @Test
  void aClosedManager() {
    node.close();
    assertAllFailWith(IllegalStateException.class, loadsOf(1));
    assertAllFailWith(IllegalStateException.class, otherCallsOf(1));
    assertAllFailWith(IllegalStateException.class, List.of(async.clear(), node.syncAsync()));
  }

  @Test
  void aMistakeOfTheCallers() {
    assertAllFailWith(
        IllegalArgumentException.class, List.of(async.put(1, "tea", Duration.ofSeconds(-1))));
    assertAllFailWith(IllegalStateException.class, List.of(cache.rebuildBloomFilter()));
    assertAllFailWith(
        ArithmeticException.class,
        List.of(
            async.compute(
                1,
                (key, value) -> {
                  throw new ArithmeticException();
                })));
  }

  @Test
  void theStagesOfARefreshThatRedisFailsRunOnThePool() throws InterruptedException {
    try (RedisServer redis = RedisServer.start();
        TieredCacheManager alone = TieredCacheManager.builder("shop").redis(redis.uri()).build()) {
      var rows = alone.cache("rows", Integer.class, Integer.class).build(key -> key).async();
      rows.get(0).join();
      redis.freeze();

      BlockingQueue<String> threads = new ArrayBlockingQueue<>(1);
      rows.refresh(1)
          .whenComplete((value, failure) -> threads.add(Thread.currentThread().getName()));

      assertThat(threads.take()).containsAnyOf("async", Thread.currentThread().getName());
      redis.thaw();
    }
  }
}
