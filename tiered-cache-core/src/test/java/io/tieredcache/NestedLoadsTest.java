package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Nodes.inBackground;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.Database.Gate;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Loaders that read other keys finish, however they read them and however many of them run. */
class NestedLoadsTest {
  private static final int PLACES = 4;

  @RegisterExtension final Nodes nodes = new Nodes();

  private final Database<Integer, String> database = new Database<>();
  private final FakeTime time = new FakeTime();

  private static CacheBuilder<Integer, String> rows(TieredCacheManager node) {
    return node.cache("rows", Integer.class, String.class);
  }

  private final ExecutorService pool = Executors.newCachedThreadPool();
  private final CountDownLatch allPlacesTaken = new CountDownLatch(PLACES);
  private final AtomicReference<TieredCache<Integer, String>> tree = new AtomicReference<>();

  @AfterEach
  void stopPool() {
    pool.shutdownNow();
  }

  private void awaitAllPlaces() {
    allPlacesTaken.countDown();
    Uninterruptibles.awaitUninterruptibly(allPlacesTaken);
  }

  private List<CompletableFuture<String>> readLeaves(int count) {
    return IntStream.range(1_000, 1_000 + count).mapToObj(tree.get().async()::get).toList();
  }

  /** Lets time pass until the reads end, but not so much that one of them could time out. */
  private void assertFinish(List<CompletableFuture<String>> reads, String suffix) {
    AtomicInteger ticks = new AtomicInteger();
    AtomicInteger polls = new AtomicInteger();
    eventually(
        () -> {
          if (polls.incrementAndGet() % 4 == 0 && ticks.incrementAndGet() < 290) {
            time.advance(Duration.ofMillis(100));
          }
          assertThat(reads).allMatch(CompletableFuture::isDone);
        });
    assertThat(reads).allMatch(read -> read.join().endsWith(suffix));
  }

  @Test
  void aLoaderThatJoinsAWaitingLoadLendsItItsPlace() {
    tree.set(rows(nodes.start(time)).maximumConcurrentLoads(1).build(id -> "root"));
    database.set(1, "leaf of ");
    Gate gate = database.holdNextQuery();
    CompletableFuture<String> leaf =
        inBackground(() -> tree.get().get(1, id -> database.load(id) + tree.get().get(0)));
    gate.awaitQuery();
    CompletableFuture<String> root = tree.get().async().get(0);

    gate.open();

    assertThat(leaf.join()).isEqualTo("leaf of root");
    assertThat(root.join()).isEqualTo("root");
  }

  @Test
  void cachesThatReadEachOtherFinishWithinTheirLimits() {
    TieredCacheManager node = nodes.start(time);
    List<TieredCache<Integer, String>> caches = new ArrayList<>();
    CountDownLatch bothFull = new CountDownLatch(2 * PLACES);
    AtomicInteger mostQueries = new AtomicInteger();
    for (int i = 0; i < 2; i++) {
      int other = 1 - i;
      AtomicInteger queries = new AtomicInteger();
      caches.add(
          node.cache("cache" + i, Integer.class, String.class)
              .maximumConcurrentLoads(PLACES)
              .build(
                  id -> {
                    if (id > 0) {
                      bothFull.countDown();
                      bothFull.await();
                      return caches.get(other).get(-id);
                    }
                    mostQueries.accumulateAndGet(queries.incrementAndGet(), Math::max);
                    queries.decrementAndGet();
                    return "row";
                  }));
    }

    List<CompletableFuture<String>> reads =
        IntStream.range(1, 200).mapToObj(id -> caches.get(id % 2).async().get(id)).toList();

    assertThat(reads).allMatch(read -> read.join().equals("row"));
    assertThat(mostQueries).hasValueBetween(1, PLACES);
  }

  @Test
  void loadersThatFillTheUsersExecutorStillGetTheirKeys() {
    ExecutorService oneThread = Executors.newSingleThreadExecutor();
    try {
      TieredCacheManager node =
          nodes.start(
              Nodes.Store.IN_PROCESS, builder -> builder.timekeeper(time).executor(oneThread));
      tree.set(rows(node).build(id -> id == 0 ? "root" : tree.get().async().get(0).join()));

      assertThat(readLeaves(10)).allMatch(read -> read.join().equals("root"));
    } finally {
      oneThread.shutdownNow();
    }
  }

  @Test
  void asynchronousLoadersThatReadInALaterStageFinish() {
    tree.set(
        rows(nodes.start(time))
            .maximumConcurrentLoads(PLACES)
            .buildAsync(
                id ->
                    id < 0
                        ? completedFuture("parent")
                        : CompletableFuture.runAsync(this::awaitAllPlaces, pool)
                            .thenComposeAsync(row -> tree.get().async().get(-id), pool)));

    assertFinish(readLeaves(60), "parent");
  }

  @Test
  void loadersThatFanOutToAPoolFinishAtAnyDepth() {
    tree.set(
        rows(nodes.start(time))
            .maximumConcurrentLoads(PLACES)
            .build(
                id -> {
                  awaitAllPlaces();
                  return id == 0 ? "root" : pool.submit(() -> tree.get().get(id / 3)).get();
                }));

    assertFinish(readLeaves(30), "root");
  }

  @Test
  void loadersThatAwaitThePoolOnALatchFinish() {
    tree.set(
        rows(nodes.start(time))
            .maximumConcurrentLoads(PLACES)
            .build(
                id -> {
                  if (id == 0) {
                    return "root";
                  }
                  awaitAllPlaces();
                  CountDownLatch done = new CountDownLatch(1);
                  CompletableFuture<String> root =
                      CompletableFuture.supplyAsync(() -> tree.get().get(0), pool);
                  root.whenComplete((value, failure) -> done.countDown());
                  done.await();
                  return root.join();
                }));

    assertFinish(readLeaves(10), "root");
  }

  @Test
  void anOriginThatHangsIsOnlyProbed() {
    AtomicInteger queries = new AtomicInteger();
    tree.set(
        rows(nodes.start(time))
            .maximumConcurrentLoads(PLACES)
            .buildAsync(
                id -> {
                  queries.incrementAndGet();
                  return new CompletableFuture<String>();
                }));
    readLeaves(1_000);
    eventually(() -> assertThat(queries).hasValue(PLACES));

    time.advance(Duration.ofMillis(900));
    assertThat(queries).hasValue(PLACES);
    time.advance(Duration.ofSeconds(10));

    eventually(() -> assertThat(queries).hasValueGreaterThan(PLACES));
    assertThat(queries).hasValueLessThanOrEqualTo(2 * PLACES + 10);
  }

  @Test
  void aTrialWhoseLoaderReadsAnotherKeyClosesTheBreaker() {
    tree.set(
        rows(nodes.start(time))
            .circuitBreaker(1, Duration.ofMillis(20))
            .build(id -> id > 0 ? tree.get().get(-id) : "parent"));
    database.failWith(new IOException());
    assertThatThrownBy(() -> tree.get().get(0, database)).hasCauseInstanceOf(IOException.class);
    AtomicInteger next = new AtomicInteger();

    eventually(
        () ->
            assertThat(tree.get().async().get(next.incrementAndGet()))
                .succeedsWithin(Nodes.PATIENCE)
                .isEqualTo("parent"));
  }

  @Test
  void aLoaderOnAnotherThreadThatWaitsForItsOwnKeyFailsAtOnce() {
    AtomicReference<TieredCache<Integer, String>> self = new AtomicReference<>();
    self.set(
        nodes.start().cache("own", Integer.class, String.class).build(key -> self.get().get(key)));

    assertThatThrownBy(() -> Style.join(self.get().async().get(1)))
        .isInstanceOf(LoadException.class)
        .cause()
        .hasMessageContaining("reads the key that it is loading");
  }
}
