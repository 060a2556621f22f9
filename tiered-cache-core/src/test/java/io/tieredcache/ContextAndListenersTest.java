package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.CacheEvent.Kind;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ContextAndListenersTest {
  private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

  @RegisterExtension final Nodes nodes = new Nodes();

  private static CacheBuilder<Integer, String> rows(TieredCacheManager node) {
    return node.cache("rows", Integer.class, String.class);
  }

  private static void runAs(String tenant, Runnable task) {
    TENANT.set(tenant);
    try {
      task.run();
    } finally {
      TENANT.remove();
    }
  }

  private static Map<Integer, String> loadAll(Set<Integer> ids) {
    return ids.stream().collect(toMap(identity(), id -> "for " + TENANT.get()));
  }

  private static TieredCache<Integer, String> build(
      Style style, CacheBuilder<Integer, String> rows) {
    return switch (style) {
      case BLOCKING -> rows.build(id -> loadAll(Set.of(id)).get(id));
      case ASYNC -> rows.buildAsync(id -> completedFuture(loadAll(Set.of(id)).get(id)));
      case BULK -> rows.buildBulk(ContextAndListenersTest::loadAll);
      case ASYNC_BULK -> rows.buildAsyncBulk(ids -> completedFuture(loadAll(ids)));
    };
  }

  @ParameterizedTest
  @EnumSource
  void loadsAndRefreshesRunInTheirOwnCallersContext(Style style) {
    TieredCache<Integer, String> cache =
        build(style, rows(nodes.start()).context(TENANT::get, ContextAndListenersTest::runAs));
    TieredCache<Integer, String> writer =
        rows(nodes.start()).timeToLive(Duration.ofMillis(1)).build();
    IntStream.range(0, 20).forEach(id -> writer.put(id, "old"));

    for (int id = 0; id < 40; id++) {
      int key = id;
      runAs("tenant " + id % 3, () -> style.get(cache, key));
    }

    for (int id = 0; id < 40; id++) {
      int key = id;
      String tenant = "tenant " + id % 3;
      runAs(
          tenant,
          () -> eventually(() -> assertThat(style.get(cache, key)).isEqualTo("for " + tenant)));
    }
  }

  @Test
  void contextThatItsCallerAltersStopsNoRefresh() {
    List<String> live = new CopyOnWriteArrayList<>();
    FakeTime time = new FakeTime();
    TieredCache<Integer, String> cache =
        build(Style.BULK, rows(nodes.start(time)).context(() -> live, (list, task) -> task.run()));
    cache.put(1, "old");
    cache.expire(1);
    cache.get(1);

    live.add("altered while the refresh is queued");
    time.advance(Duration.ofSeconds(1));

    eventually(() -> assertThat(cache.get(1)).isEqualTo("for null"));
  }

  @ParameterizedTest
  @EnumSource
  void listenersHearLocalAndRemoteChangesButNoLoads(Style style) {
    List<CacheEvent<Integer>> here = new CopyOnWriteArrayList<>();
    List<CacheEvent<Integer>> there = new CopyOnWriteArrayList<>();
    CacheListener<Integer> throwing =
        event -> {
          throw new IllegalStateException("harmless");
        };
    TieredCache<Integer, String> cache =
        build(style, rows(nodes.start()).listener(throwing).listener(here::add));
    rows(nodes.start()).listener(there::add).build();

    style.get(cache, 9);
    style.put(cache, 1, "put");
    cache.expire(1);
    style.invalidate(cache, 1);
    cache.putIfAbsent(2, "created");
    cache.replace(2, "created", "updated");
    cache.clear();
    nodes.sync();

    eventually(() -> assertThat(here).isEqualTo(events(false)));
    eventually(() -> assertThat(there).isEqualTo(events(true)));
  }

  private static List<CacheEvent<Integer>> events(boolean remote) {
    return List.of(
        new CacheEvent<>(Kind.PUT, 1, remote),
        new CacheEvent<>(Kind.EXPIRED, 1, remote),
        new CacheEvent<>(Kind.INVALIDATED, 1, remote),
        new CacheEvent<>(Kind.CREATED, 2, remote),
        new CacheEvent<>(Kind.UPDATED, 2, remote),
        new CacheEvent<>(Kind.CLEARED, null, remote));
  }

  @Test
  void stuckListenerHoldsUpNobodyAndLearnsThatItMissedChanges() {
    CountDownLatch resume = new CountDownLatch(1);
    Queue<Kind> heard = new ConcurrentLinkedQueue<>();
    TieredCache<Integer, String> cache =
        rows(nodes.start(Nodes.Store.IN_PROCESS))
            .listener(
                event -> {
                  Uninterruptibles.awaitUninterruptibly(resume);
                  heard.add(event.kind());
                })
            .build();

    cache.invalidateAll(IntStream.range(0, 100_100).boxed().toList());
    cache.put(1, "last");
    resume.countDown();

    eventually(() -> assertThat(heard).contains(Kind.MISSED).endsWith(Kind.PUT));
    assertThat(heard).hasSizeLessThan(200);
  }
}
