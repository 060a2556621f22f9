package io.tieredcache;

import static io.tieredcache.Nodes.PATIENCE;
import static io.tieredcache.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.Database.Gate;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.extension.RegisterExtension;

class AsyncCallsTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final Database<Integer, String> database = new Database<>();

  private static CacheBuilder<Integer, String> rows(TieredCacheManager node) {
    return node.cache("rows", Integer.class, String.class);
  }

  /** One blocking call of each kind, each on a key of its own. */
  private static List<Runnable> blockingCalls(TieredCache<Integer, String> cache, int firstKey) {
    return List.of(
        () -> cache.get(firstKey),
        () -> cache.getAll(List.of(firstKey + 1)),
        () -> cache.put(firstKey + 2, "put"),
        () -> cache.invalidate(firstKey + 3),
        () -> cache.compute(firstKey + 4, (id, value) -> "computed"),
        () -> cache.refresh(firstKey + 5));
  }

  @Test
  void noCallWaitsForRedis() {
    nodes.mayLeaveLeases(); // In records that the clear has voided.
    try (Link link = Link.to(RedisServer.shared());
        TieredCacheManager node = nodes.start(builder -> builder.redis(link.redisUri()))) {
      AsyncTieredCache<Integer, String> cache = rows(node).build(database).async();
      link.freeze();

      List<CompletableFuture<?>> calls =
          List.of(
              cache.get(1),
              cache.getIfPresent(2),
              cache.lookup(3),
              cache.getAll(List.of(4)),
              cache.put(5, "put"),
              cache.putAll(Map.of(6, "put")),
              cache.invalidate(7),
              cache.invalidateAll(List.of(8)),
              cache.expire(9),
              cache.refresh(10),
              cache.compute(11, (id, value) -> "computed"),
              cache.putIfAbsent(12, "put"),
              cache.replace(13, "a", "b"),
              cache.clear());

      assertThat(calls).noneMatch(CompletableFuture::isDone);
      link.restore();
      calls.forEach(call -> assertThat(call).succeedsWithin(PATIENCE));
    }
  }

  @Test
  void cancellingOneFutureHarmsNoOther() {
    database.set(1, "row 1");
    TieredCache<Integer, String> cache = rows(nodes.start()).build(database);
    TieredCache<Integer, String> elsewhere = rows(nodes.start()).build(database);
    Gate gate = database.holdNextQuery();
    CompletableFuture<String> leading = cache.async().get(1);
    gate.awaitQuery();
    CompletableFuture<String> joined = cache.async().get(1);
    CompletableFuture<Map<Integer, String>> remote = elsewhere.async().getAll(List.of(1));

    leading.cancel(true);
    cache.async().getAll(List.of(1)).cancel(true);
    cache.async().get(1).complete("forged");
    cache.async().put(2, "put").cancel(true);
    gate.open();

    assertThat(joined.join()).isEqualTo("row 1");
    assertThat(remote.join()).containsEntry(1, "row 1");
    assertThat(database.queries()).hasSize(1);
    eventually(() -> assertThat(elsewhere.getIfPresent(2)).isEqualTo("put"));
  }

  @Test
  void failuresArriveThroughTheFuture() {
    TieredCacheManager node = nodes.start();
    AsyncTieredCache<Integer, String> cache = rows(node).build().async();

    assertFails(cache.get(null), NullPointerException.class);
    assertFails(cache.put(1, null), NullPointerException.class);
    assertFails(cache.refresh(1), IllegalStateException.class);
    assertFails(cache.get(1, id -> null), LoadException.class);
    assertFails(
        cache.get(
            2,
            id -> {
              CompletableFuture<String> query = new CompletableFuture<>();
              query.cancel(false);
              return query;
            }),
        LoadException.class);
    node.sync();
    node.close();
    assertFails(cache.get(1), IllegalStateException.class);
    assertFails(cache.put(1, "put"), IllegalStateException.class);
  }

  private static void assertFails(CompletableFuture<?> call, Class<? extends Throwable> cause) {
    assertThat(call)
        .failsWithin(PATIENCE)
        .withThrowableOfType(ExecutionException.class)
        .withCauseInstanceOf(cause);
  }

  @Test
  void continuationsMayMakeBlockingCalls() {
    TieredCache<Integer, String> cache = rows(nodes.start()).build(id -> "row " + id);

    List<CompletableFuture<String>> chains =
        IntStream.range(0, 32)
            .mapToObj(
                id ->
                    cache
                        .async()
                        .put(id, "put")
                        .thenCompose(done -> cache.async().get(100 + id))
                        .thenApply(value -> cache.get(200 + id)))
            .toList();

    chains.forEach(chain -> assertThat(chain).succeedsWithin(PATIENCE));
  }

  /** Before Java 24, a monitor that is held while waiting pins a virtual thread. */
  @Test
  void blockedCallerHoldsNoMonitor() throws InterruptedException {
    List<Integer> heldInLoader = new CopyOnWriteArrayList<>();
    try (Link link = Link.to(RedisServer.shared());
        TieredCacheManager node = nodes.start(builder -> builder.redis(link.redisUri()))) {
      TieredCache<Integer, String> cache =
          rows(node)
              .build(
                  id -> {
                    heldInLoader.add(monitorsOf(Thread.currentThread()));
                    return "row";
                  });
      link.freeze();
      List<Thread> callers = blockingCalls(cache, 0).stream().map(Thread::new).toList();
      callers.forEach(Thread::start);

      eventually(() -> assertThat(callers).allMatch(t -> t.getState() == Thread.State.WAITING));
      assertThat(callers).allMatch(caller -> monitorsOf(caller) == 0);

      link.restore();
      for (Thread caller : callers) {
        caller.join();
      }
      assertThat(heldInLoader).containsExactly(0, 0, 0);
    }
  }

  @SuppressWarnings("deprecation") // Its successor is not in Java 17.
  private static int monitorsOf(Thread thread) {
    ThreadInfo info =
        ManagementFactory.getThreadMXBean()
            .getThreadInfo(new long[] {thread.getId()}, true, false)[0];
    return info.getLockedMonitors().length;
  }

  @Test
  @EnabledForJreRange(min = JRE.JAVA_21)
  void moreVirtualThreadsThanCarriersCanWaitAtOnce() throws Exception {
    ExecutorService virtual =
        (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    int rounds = 300; // The scheduler never has more than 256 carriers.
    CountDownLatch allLoading = new CountDownLatch(3 * rounds);
    CountDownLatch allStarted = new CountDownLatch(6 * rounds);
    try (Link link = Link.to(RedisServer.shared());
        TieredCacheManager node = nodes.start(builder -> builder.redis(link.redisUri()))) {
      TieredCache<Integer, String> cache =
          rows(node)
              .maximumConcurrentLoads(3 * rounds)
              .build(
                  id -> {
                    allLoading.countDown();
                    allLoading.await();
                    return "row";
                  });
      link.freeze();

      List<CompletableFuture<Void>> calls =
          IntStream.range(0, rounds)
              .boxed()
              .flatMap(round -> blockingCalls(cache, 10 * round).stream())
              .map(
                  call ->
                      CompletableFuture.runAsync(
                          () -> {
                            allStarted.countDown();
                            call.run();
                          },
                          virtual))
              .toList();

      eventually(() -> assertThat(allStarted.getCount()).isZero());
      assertThat(calls).noneMatch(CompletableFuture::isDone);
      link.restore();
      calls.forEach(call -> assertThat(call).succeedsWithin(PATIENCE));
    } finally {
      virtual.shutdownNow();
    }
  }
}
