package io.tieredcache;

import static io.tieredcache.Nodes.PATIENCE;
import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Nodes.inBackground;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.CacheStats.Breaker;
import io.tieredcache.Database.Gate;
import io.tieredcache.LoadException.Reason;
import io.tieredcache.Lookup.Source;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class OriginProtectionTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final Database<Integer, String> database = new Database<>();
  private final FakeTime time = new FakeTime();

  @BeforeEach
  void fillDatabase() {
    IntStream.range(0, 100).forEach(id -> database.set(id, "row " + id));
  }

  private static CacheBuilder<Integer, String> rows(TieredCacheManager node) {
    return node.cache("rows", Integer.class, String.class);
  }

  private static void assertFails(Reason reason, String saying, ThrowingCallable call) {
    assertThatExceptionOfType(LoadException.class)
        .isThrownBy(call)
        .withMessageContainingAll("rows", saying)
        .matches(failure -> failure.reason() == reason);
  }

  /**
   * Starts a blocking read, and returns once it waits. Without Redis, that can only be for a load.
   */
  private static <T> CompletableFuture<T> inLine(Callable<T> read) {
    AtomicReference<Thread> caller = new AtomicReference<>();
    CompletableFuture<T> result =
        inBackground(
            () -> {
              caller.set(Thread.currentThread());
              return read.call();
            });
    eventually(
        () ->
            assertThat(caller.get())
                .isNotNull()
                .matches(thread -> thread.getState() == Thread.State.WAITING));
    return result;
  }

  @ParameterizedTest
  @EnumSource
  void validatorRejectsBeforeAnyTier(Style style) {
    TieredCache<Integer, String> cache =
        style.build(rows(nodes.start()).keyValidator(id -> id >= 0), database);

    assertThat(style.get(cache, -1)).isNull();
    assertThat(style.getIfPresent(cache, -1)).isNull();
    assertThatThrownBy(() -> style.put(cache, -1, "impossible"))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("keyValidator");

    assertThat(database.queries()).isEmpty();
    assertThat(RedisServer.shared().command("EXISTS", nodes.recordKey("rows", -1))).isEqualTo(0L);
    assertThat(cache.stats().validatorRejections()).isEqualTo(2);
    assertThat(style.get(cache, 1)).isEqualTo("row 1");
  }

  @Test
  void floodOfNullMarkersEvictsNoRealEntry() {
    TieredCache<Integer, String> cache = rows(nodes.start()).maximumSize(100).buildBulk(database);
    List<Integer> real = IntStream.range(0, 100).boxed().toList();
    cache.getAll(real);

    assertThat(cache.getAll(IntStream.range(1_000, 6_000).boxed().toList())).isEmpty();

    assertThat(real).allMatch(id -> cache.lookup(id).source() == Source.L1);
    assertThat(cache.stats().evictions()).isZero();
  }

  @ParameterizedTest
  @EnumSource
  void loadsBeyondTheLimitWaitTheirTurn(Style style) {
    TieredCache<Integer, String> cache =
        style.build(rows(nodes.start(time)).maximumConcurrentLoads(2), database);
    List<Gate> gates = List.of(database.holdNextQuery(), database.holdNextQuery());

    List<CompletableFuture<String>> reads = new ArrayList<>();
    for (int id = 0; id < 8; id++) {
      int key = id;
      if (id < gates.size()) {
        reads.add(inBackground(() -> style.get(cache, key)));
        gates.get(id).awaitQuery();
      } else {
        reads.add(inLine(() -> style.get(cache, key)));
      }
    }
    time.advance(Duration.ofMillis(900));
    assertThat(database.queries()).hasSize(2);

    gates.forEach(Gate::open);
    IntStream.range(0, 8).forEach(id -> assertThat(reads.get(id).join()).isEqualTo("row " + id));
  }

  @Test
  void waitingCallersGoBeforeRefreshes() {
    TieredCacheManager node = nodes.start(time);
    TieredCache<Integer, String> cache = rows(node).maximumConcurrentLoads(1).build(database);
    cache.put(1, "old");
    cache.expire(1);
    Gate gate = database.holdNextQuery();
    inBackground(() -> cache.get(0));
    gate.awaitQuery();

    assertThat(cache.get(1)).isEqualTo("old");
    inLine(() -> cache.get(2));
    inLine(() -> cache.get(3));
    gate.open();

    eventually(
        () ->
            assertThat(database.queries())
                .containsExactly(Set.of(0), Set.of(2), Set.of(3), Set.of(1)));
  }

  @Test
  void underLastingOverloadTheNewestGoesFirst() {
    TieredCache<Integer, String> cache =
        rows(nodes.start(time)).maximumConcurrentLoads(1).build(database);
    Gate gate = database.holdNextQueryInIo();
    inBackground(() -> cache.get(0));
    gate.awaitQuery();
    inLine(() -> cache.get(1));
    time.advance(Duration.ofSeconds(20));
    inLine(() -> cache.get(2));

    gate.open();

    eventually(
        () -> assertThat(database.queries()).containsExactly(Set.of(0), Set.of(2), Set.of(1)));
  }

  @ParameterizedTest
  @EnumSource
  void overdueLoadFailsAndFreesItsPlace(Style style) {
    CacheBuilder<Integer, String> builder =
        rows(nodes.start(node -> node.timekeeper(time))).maximumConcurrentLoads(1);
    TieredCache<Integer, String> cache = style.build(builder, database);
    Gate gate = database.holdNextQuery();
    CompletableFuture<String> read = inBackground(() -> style.get(cache, 1));
    gate.awaitQuery();

    time.jump(Duration.ofSeconds(31));

    assertFails(Reason.TIMED_OUT, "loadTimeout", () -> Style.join(read));
    database.set(1, "newer");
    gate.open();
    assertThat(style.get(cache, 1)).isEqualTo("newer");
    assertThat(cache.stats().loadFailures()).isEqualTo(1);
  }

  @Test
  void loaderThatIgnoresItsInterruptLosesItsPlaceAtTheDeadline() {
    CompletableFuture<String> stuck = new CompletableFuture<>();
    TieredCache<Integer, String> cache =
        rows(nodes.start(time)).maximumConcurrentLoads(1).build(database);
    CompletableFuture<Boolean> leftInterrupted =
        inLine(
            () -> {
              assertFails(Reason.TIMED_OUT, "loader", () -> cache.get(0, id -> stuck.join()));
              return Thread.interrupted();
            });
    time.jump(Duration.ofSeconds(31));

    assertThat(cache.get(1)).isEqualTo("row 1");

    stuck.complete("late");
    assertThat(Style.join(leftInterrupted)).isFalse();
    assertThat(cache.get(0)).isEqualTo("row 0");
  }

  @Test
  void slowQueryKeepsItsPlaceUntilTheDeadlineOfThoseWhoWait() {
    TieredCache<Integer, String> cache =
        rows(nodes.start(time)).maximumConcurrentLoads(1).build(database);
    Gate first = database.holdNextQueryInIo();
    Gate second = database.holdNextQueryInIo();
    inBackground(() -> cache.get(0));
    first.awaitQuery();
    CompletableFuture<String> overtaken = inLine(() -> cache.get(1));
    time.advance(Duration.ofSeconds(20));
    inLine(() -> cache.get(2));
    first.open();
    second.awaitQuery();
    time.advance(Duration.ofSeconds(11));

    assertFails(Reason.TOO_MANY_LOADS, "maximumConcurrentLoads = 1", () -> Style.join(overtaken));
    assertThat(database.queries()).containsExactly(Set.of(0), Set.of(2));
    assertThat(cache.stats().concurrencyRejections()).isEqualTo(1);
    second.open();
  }

  @Test
  void timeSpentWaitingIsNotHeldAgainstTheOrigin() {
    TieredCache<Integer, String> cache =
        rows(nodes.start(time))
            .maximumConcurrentLoads(1)
            .circuitBreaker(1, Duration.ofHours(1))
            .build(database);
    Gate first = database.holdNextQueryInIo();
    Gate second = database.holdNextQuery();
    inBackground(() -> cache.get(0));
    first.awaitQuery();
    CompletableFuture<String> late = inLine(() -> cache.get(1));
    time.advance(Duration.ofSeconds(29));
    first.open();
    second.awaitQuery();

    time.advance(Duration.ofSeconds(2));

    assertFails(Reason.TIMED_OUT, "loadTimeout", () -> Style.join(late));
    assertThat(cache.stats().breaker()).isEqualTo(Breaker.CLOSED);
  }

  @Test
  void rateLimitHoldsAndStillAdmitsUnderOverload() {
    List<Long> startedAt = new CopyOnWriteArrayList<>();
    TieredCache<Integer, String> cache =
        rows(nodes.start())
            .maximumLoadsPerSecond(10)
            .loadTimeout(Duration.ofSeconds(1))
            .fallback((id, failure) -> failure.reason().name())
            .buildAsync(
                id -> {
                  startedAt.add(System.nanoTime());
                  return completedFuture("loaded");
                });
    long start = System.nanoTime();

    List<CompletableFuture<String>> reads =
        IntStream.range(0, 200).mapToObj(cache.async()::get).toList();

    assertThat(reads.stream().map(CompletableFuture::join)).contains("RATE_LIMITED");
    long periods = Duration.ofNanos(System.nanoTime() - start).toMillis() / 100;
    assertThat(startedAt).hasSizeLessThanOrEqualTo((int) periods + 2);
    assertThat(cache.stats().rateRejections()).isPositive();
    // Those that were refused have reserved nothing.
    assertThat(cache.get(1_000)).isEqualTo("loaded");
  }

  @ParameterizedTest
  @EnumSource
  void openBreakerYieldsBackupElseFallbackElseTheReason(Style style) {
    TieredCacheManager node = nodes.start();
    Backup waitForLoads = Backup.permanent().servedFor(Duration.ZERO);
    TieredCache<Integer, String> cache =
        style.build(
            rows(node)
                .backup(waitForLoads)
                .circuitBreaker(3, Duration.ofHours(1))
                .fallback(
                    (id, failure) -> {
                      if (id != 50) {
                        throw failure;
                      }
                      return "fallback";
                    }),
            database);
    TieredCache<Integer, String> elsewhere = rows(nodes.start()).build();
    elsewhere.put(40, "backup");
    elsewhere.expire(40);
    database.failWith(new IOException("connection refused"));

    assertThat(style.get(cache, 40)).isEqualTo("backup");
    assertThat(style.get(cache, 50)).isEqualTo("fallback");
    assertFails(Reason.FAILED, "connection refused", () -> style.get(cache, 1));

    assertThat(style.get(cache, 40)).isEqualTo("backup");
    assertThat(style.get(cache, 50)).isEqualTo("fallback");
    assertFails(Reason.CIRCUIT_OPEN, "3 failed loads", () -> style.get(cache, 1));
    assertThat(database.queries()).hasSize(3);
    assertThat(cache.stats().breakerRejections()).isEqualTo(3);
    assertThat(cache.stats().breaker()).isEqualTo(Breaker.OPEN);
    assertThat(node.health().isDegraded(Health.Part.ORIGIN)).isTrue();
    assertThat(cache.lookupIfPresent(50).source()).isEqualTo(Source.NONE);
    assertThat(elsewhere.lookupIfPresent(50).source()).isEqualTo(Source.NONE);
  }

  @Test
  void aBreakerThatNoLoadTriesLeavesHealthAfterAMinute() {
    TieredCacheManager node =
        nodes.start(Nodes.Store.IN_PROCESS, builder -> builder.timekeeper(time));
    TieredCache<Integer, String> cache =
        rows(node).circuitBreaker(1, Duration.ofMillis(1)).build(database);
    database.failWith(new IOException("down"));

    // The first key opens the breaker, the second is a trial, and the third repeats that trial.
    for (int key : List.of(1, 2, 2)) {
      assertFails(Reason.FAILED, "down", () -> cache.get(key));
      eventually(() -> assertThat(cache.stats().breaker()).isEqualTo(Breaker.HALF_OPEN));
      time.advance(Duration.ofSeconds(59));
      assertThat(node.health().isDegraded(Health.Part.ORIGIN)).isTrue();
      time.advance(Duration.ofSeconds(2));
      assertThat(node.health().isDegraded(Health.Part.ORIGIN)).isFalse();
    }
  }

  @Test
  void halfOpenBreakerLetsOneTrialDecide() {
    TieredCacheManager node = nodes.start();
    TieredCache<Integer, String> cache =
        rows(node).circuitBreaker(1, Duration.ofMillis(50)).build(database);
    Runnable awaitHalfOpen =
        () -> eventually(() -> assertThat(cache.stats().breaker()).isEqualTo(Breaker.HALF_OPEN));
    database.failWith(new IOException("down"));
    assertFails(Reason.FAILED, "down", () -> cache.get(1));
    awaitHalfOpen.run();
    assertFails(Reason.FAILED, "down", () -> cache.get(2));

    // A trial whose caller is interrupted must not leave the breaker waiting for its outcome.
    awaitHalfOpen.run();
    assertThatThrownBy(
            () ->
                cache.get(
                    3,
                    id -> {
                      throw new InterruptedException();
                    }))
        .hasMessageContaining("Interrupted");
    assertThat(Thread.interrupted()).isTrue();

    awaitHalfOpen.run();
    database.failWith(null);
    Gate gate = database.holdNextQuery();
    CompletableFuture<String> trial = inBackground(() -> cache.get(4));
    gate.awaitQuery();
    assertFails(Reason.CIRCUIT_OPEN, "circuit breaker", () -> cache.get(5));
    gate.open();

    assertThat(trial.join()).isEqualTo("row 4");
    assertThat(cache.get(5)).isEqualTo("row 5");
    assertThat(node.health().isHealthy()).isTrue();
  }

  @Test
  void breakerRefusesALongQueueAtOnce() {
    CompletableFuture<String> first = new CompletableFuture<>();
    AtomicInteger queries = new AtomicInteger();
    TieredCache<Integer, String> cache =
        rows(nodes.start(time))
            .maximumConcurrentLoads(1)
            .circuitBreaker(1, Duration.ofHours(1))
            .buildAsync(id -> queries.incrementAndGet() == 1 ? first : completedFuture("loaded"));
    List<CompletableFuture<String>> reads =
        IntStream.range(0, 10_000).mapToObj(cache.async()::get).toList();
    eventually(() -> assertThat(queries).hasValue(1));

    first.completeExceptionally(new IOException("down"));

    eventually(() -> assertThat(reads).allMatch(CompletableFuture::isCompletedExceptionally));
    assertThat(queries).hasValue(1);
  }

  @Test
  void loaderMayReadItsOwnCacheAtTheLimit() {
    TieredCache<Integer, String> cache =
        rows(nodes.start()).maximumConcurrentLoads(1).build(database);
    assertThat(cache.get(1_000, id -> "parent of " + cache.get(1))).isEqualTo("parent of row 1");
    assertThat(cache.get(2)).isEqualTo("row 2");
  }

  @Test
  void closingEndsRunningAndWaitingLoads() {
    nodes.mayLeaveLeases();
    TieredCacheManager node = nodes.start();
    AtomicInteger queries = new AtomicInteger();
    TieredCache<Integer, String> cache =
        rows(node)
            .maximumConcurrentLoads(1)
            .buildAsync(
                id -> {
                  queries.incrementAndGet();
                  return new CompletableFuture<String>();
                });
    List<CompletableFuture<String>> reads =
        IntStream.range(0, 2_000).mapToObj(cache.async()::get).toList();
    eventually(() -> assertThat(queries).hasValue(1));

    node.close();

    assertThat(CompletableFuture.allOf(reads.toArray(CompletableFuture[]::new)))
        .failsWithin(PATIENCE)
        .withThrowableOfType(ExecutionException.class);
  }
}
