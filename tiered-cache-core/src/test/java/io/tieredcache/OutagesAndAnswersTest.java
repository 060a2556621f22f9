package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Nodes.inBackground;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.Database.Gate;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.NoSuchFileException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The backup answers for an origin that is unavailable, and never against one that has answered.
 */
class OutagesAndAnswersTest {
  private static final Backup ONLY_IF_THE_LOAD_FAILS = Backup.permanent().servedFor(Duration.ZERO);

  @RegisterExtension final Nodes nodes = new Nodes();

  private final Database<Integer, String> database = new Database<>();
  private final FakeTime time = new FakeTime();

  private static CacheBuilder<Integer, String> rows(TieredCacheManager node) {
    return node.cache("rows", Integer.class, String.class);
  }

  private static void leaveBackup(TieredCache<Integer, String> cache, int key) {
    cache.put(key, "old");
    cache.expire(key);
  }

  @ParameterizedTest
  @EnumSource
  void anAnswerReachesTheCallerAndEndsTheBackupOnAllNodes(Style style) {
    TieredCache<Integer, String> cache =
        style.build(
            rows(nodes.start()).backup(ONLY_IF_THE_LOAD_FAILS).fallback((id, e) -> "fallback"),
            database);
    Database<Integer, String> unreachable = new Database<>();
    unreachable.failWith(new IOException("down"));
    TieredCache<Integer, String> other =
        rows(nodes.start()).backup(ONLY_IF_THE_LOAD_FAILS).build(unreachable);
    leaveBackup(cache, 1);
    assertThat(other.get(1)).isEqualTo("old");

    database.failWith(new NoSuchElementException());
    assertThatThrownBy(() -> style.get(cache, 1))
        .isInstanceOf(LoadException.class)
        .hasCauseInstanceOf(NoSuchElementException.class);

    nodes.sync();
    assertThatThrownBy(() -> other.get(1)).hasCauseInstanceOf(IOException.class);
  }

  @ParameterizedTest
  @EnumSource
  void anAnswerToARefreshEndsTheBackupOnAllNodes(Style style) {
    TieredCache<Integer, String> cache = style.build(rows(nodes.start()), database);
    List<CacheEvent<Integer>> heard = new CopyOnWriteArrayList<>();
    rows(nodes.start()).listener(heard::add).build();
    leaveBackup(cache, 1);
    database.failWith(new NoSuchElementException());

    assertThat(style.get(cache, 1)).isEqualTo("old");

    eventually(
        () ->
            assertThatThrownBy(() -> style.get(cache, 1))
                .hasCauseInstanceOf(NoSuchElementException.class));
    eventually(
        () -> assertThat(heard).contains(new CacheEvent<>(CacheEvent.Kind.INVALIDATED, 1, true)));
  }

  @Test
  void anAnswerWhileRedisIsDownEndsTheBackupOnceItIsBack() {
    try (Link link = Link.to(RedisServer.shared())) {
      TieredCacheManager node = nodes.start(builder -> builder.redis(link.redisUri()));
      TieredCache<Integer, String> cache =
          rows(node).backup(ONLY_IF_THE_LOAD_FAILS).build(database);
      TieredCache<Integer, String> other =
          rows(nodes.start()).backup(ONLY_IF_THE_LOAD_FAILS).build();
      cache.put(1, "old");
      link.cut();
      eventually(() -> assertThat(node.health().isDegraded(Health.Part.REDIS)).isTrue());
      database.failWith(new NoSuchElementException());
      eventually(
          () ->
              assertThatThrownBy(() -> cache.get(1))
                  .hasCauseInstanceOf(NoSuchElementException.class));

      link.restore();
      eventually(() -> assertThat(other.getIfPresent(1)).isNull());
    }
  }

  @Test
  void ioSqlAndTimeoutFailuresAreOutagesAnywhereInTheChain() {
    class PoolTimeoutException extends RuntimeException {}
    TieredCache<Integer, String> cache =
        rows(nodes.start(time)).backup(ONLY_IF_THE_LOAD_FAILS).build(database);
    leaveBackup(cache, 1);

    for (Exception outage :
        List.of(
            new UncheckedIOException(new IOException()),
            new IllegalStateException(new RuntimeException(new SQLException())),
            new TimeoutException(),
            new PoolTimeoutException(),
            new LoadException(LoadException.Reason.RATE_LIMITED, "of another cache", null))) {
      database.failWith(outage);
      assertThat(cache.get(1)).as("after %s", outage).isEqualTo("old");
    }
    database.failWith(
        new LoadException(
            LoadException.Reason.FAILED, "of another cache", new NoSuchElementException()));
    assertThatThrownBy(() -> cache.get(1)).hasRootCauseInstanceOf(NoSuchElementException.class);
  }

  @Test
  void aDeletedFileIsAnAnswer() {
    TieredCache<Integer, String> cache =
        rows(nodes.start(time)).backup(ONLY_IF_THE_LOAD_FAILS).build(database);
    leaveBackup(cache, 1);
    database.failWith(new UncheckedIOException(new NoSuchFileException("1.txt")));

    assertThatThrownBy(() -> cache.get(1)).hasRootCauseInstanceOf(NoSuchFileException.class);
  }

  @Test
  void aSettingReplacesTheRule() {
    TieredCache<Integer, String> cache =
        rows(nodes.start(time))
            .backup(ONLY_IF_THE_LOAD_FAILS)
            .outageWhen(IllegalStateException.class::isInstance)
            .build(database);
    leaveBackup(cache, 1);

    database.failWith(new RuntimeException(new IllegalStateException()));
    assertThat(cache.get(1)).isEqualTo("old");
    database.failWith(new IOException());
    assertThatThrownBy(() -> cache.get(1)).hasCauseInstanceOf(IOException.class);
  }

  @Test
  void eachTypeOfAnswerIsLoggedOnceWithTheSettingAndWithoutItsMessage() {
    TieredCache<Integer, String> cache = rows(nodes.start(time)).build(database);
    database.failWith(new NoSuchElementException("card 4111"));

    String log =
        logOf(
            () ->
                IntStream.range(0, 3)
                    .forEach(
                        id ->
                            assertThatThrownBy(() -> cache.get(id))
                                .isInstanceOf(LoadException.class)));

    assertThat(log)
        .containsOnlyOnce("NoSuchElementException")
        .contains("outageWhen")
        .doesNotContain("4111");
  }

  private static String logOf(Runnable action) {
    PrintStream original = System.err;
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    System.setErr(new PrintStream(log, true, StandardCharsets.UTF_8));
    try {
      action.run();
    } finally {
      System.setErr(original);
    }
    return log.toString(StandardCharsets.UTF_8);
  }

  @ParameterizedTest
  @EnumSource
  void neitherAnswersNorOneBadKeyOpenTheBreaker(Style style) {
    TieredCache<Integer, String> cache = style.build(rows(nodes.start(time)), database);

    database.failWith(new NoSuchElementException());
    for (int id = 100; id < 150; id++) {
      int unknown = id;
      assertThatThrownBy(() -> style.get(cache, unknown))
          .hasCauseInstanceOf(NoSuchElementException.class);
    }
    database.failWith(new SQLException("row 7 is corrupt"));
    for (int id = 200; id < 250; id++) {
      List<Integer> page = List.of(7, id);
      assertThatThrownBy(() -> style.get(cache, 7)).hasCauseInstanceOf(SQLException.class);
      assertThatThrownBy(() -> cache.getAll(page, database)).hasCauseInstanceOf(SQLException.class);
    }
    assertThat(cache.stats().breaker()).isEqualTo(CacheStats.Breaker.CLOSED);

    for (int id = 300; id < 319; id++) {
      int other = id;
      assertThatThrownBy(() -> style.get(cache, other)).hasCauseInstanceOf(SQLException.class);
    }
    assertThat(cache.stats().breaker()).isEqualTo(CacheStats.Breaker.OPEN);
  }

  @Test
  void aBadKeyDoesNotTakeEveryTrial() {
    TieredCache<Integer, String> cache =
        rows(nodes.start(time)).circuitBreaker(1, Duration.ofMillis(20)).build(database);
    Runnable awaitTrial =
        () ->
            eventually(
                () -> assertThat(cache.stats().breaker()).isEqualTo(CacheStats.Breaker.HALF_OPEN));
    database.failWith(new SQLException());
    for (int attempt = 0; attempt < 2; attempt++) {
      assertThatThrownBy(() -> cache.get(7)).hasCauseInstanceOf(SQLException.class);
      awaitTrial.run();
    }
    Gate gate = database.holdNextQuery();
    inBackground(() -> cache.get(7));
    gate.awaitQuery();

    assertThat(cache.get(1, id -> "row")).isEqualTo("row");
    assertThat(cache.stats().breaker()).isEqualTo(CacheStats.Breaker.CLOSED);
    gate.open();
  }

  @Test
  void aRefreshThatKeepsFailingShowsInHealth() {
    TieredCacheManager node = nodes.start(time);
    TieredCache<Integer, String> cache = rows(node).build(database);
    leaveBackup(cache, 1);
    database.failWith(new SQLException());
    Runnable readLater =
        () -> {
          time.advance(Duration.ofSeconds(1));
          cache.get(1);
        };

    eventually(
        () -> {
          readLater.run();
          assertThat(node.health().problems())
              .singleElement()
              .matches(problem -> problem.detail().contains("refresh of cache \"rows\""));
        });

    database.set(1, "new");
    database.failWith(null);
    eventually(
        () -> {
          readLater.run();
          assertThat(cache.get(1)).isEqualTo("new");
        });
    assertThat(node.health().isHealthy()).isTrue();
  }

  @Test
  void aFailingRefreshLeavesHealthOnceAnotherNodeHasSucceeded() {
    TieredCacheManager node = nodes.start();
    TieredCache<Integer, String> cache = rows(node).build(database);
    TieredCache<Integer, String> other = rows(nodes.start()).build(id -> "new");
    leaveBackup(cache, 1);
    database.failWith(new SQLException());
    eventually(
        () -> {
          assertThat(cache.get(1)).isEqualTo("old");
          assertThat(node.health().isDegraded(Health.Part.ORIGIN)).isTrue();
        });

    eventually(() -> assertThat(other.get(1)).isEqualTo("new"));
    eventually(() -> assertThat(cache.get(1)).isEqualTo("new"));

    assertThat(node.health().isDegraded(Health.Part.ORIGIN)).isFalse();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void oneBadRowHoldsUpNoOtherOfItsBulkRefresh(boolean outage) {
    TieredCache<Integer, String> cache =
        rows(nodes.start(time))
            .buildBulk(
                ids -> {
                  if (ids.contains(7) || ids.contains(80)) {
                    throw outage ? new SQLException() : new IllegalArgumentException();
                  }
                  Map<Integer, String> found = new HashMap<>();
                  ids.forEach(id -> found.put(id, "new"));
                  return found;
                });
    List<Integer> page = IntStream.range(0, 100).boxed().toList();
    page.forEach(id -> leaveBackup(cache, id));

    assertThat(cache.getAll(page).values()).containsOnly("old");
    time.advance(Duration.ofMillis(20));

    eventually(() -> assertThat(cache.stats().size()).isEqualTo(outage ? 100 : 98));
    eventually(
        () ->
            assertThat(page.stream().filter(id -> !"new".equals(cache.getIfPresent(id))))
                .containsExactly(7, 80));
    assertThat(cache.getIfPresent(7)).isEqualTo(outage ? "old" : null);
    assertThat(cache.stats().breaker()).isEqualTo(CacheStats.Breaker.CLOSED);
  }

  @Test
  void aReaderThatJoinedABulkLoadDoesNotGetAnotherKeysAnswer() {
    TieredCache<Integer, String> cache = rows(nodes.start(time)).build(id -> "own");
    database.failWith(new NoSuchElementException("row 2"));
    Gate gate = database.holdNextQuery();
    CompletableFuture<?> page = inBackground(() -> cache.getAll(List.of(1, 2), database));
    gate.awaitQuery();
    CompletableFuture<String> single = cache.async().get(1);

    gate.open();

    assertThat(single.join()).isEqualTo("own");
    assertThatThrownBy(page::join).hasRootCauseInstanceOf(NoSuchElementException.class);
  }

  @ParameterizedTest
  @EnumSource
  void aValueThatCannotBeStoredIsReturnedAndEndsTheOlderCopy(Style style) {
    TieredCache<Integer, String> cache =
        style.build(rows(nodes.start()).backup(ONLY_IF_THE_LOAD_FAILS), database);
    TieredCache<Integer, String> other = rows(nodes.start()).build(id -> "reloaded");
    leaveBackup(cache, 1);
    database.set(1, "x".repeat(9 << 20));

    String log =
        logOf(
            () -> {
              for (int i = 0; i < 2; i++) {
                assertThat(style.get(cache, 1).length()).isEqualTo(9 << 20);
              }
            });

    assertThat(log)
        .containsOnlyOnce("without being cached")
        .contains("java.lang.String")
        .doesNotContain("xxx");
    assertThat(cache.stats().uncachedResults()).isEqualTo(2);
    assertThat(other.get(1)).isEqualTo("reloaded");
  }

  @Test
  void callersOfOneLoadNeverShareAValueThatCannotBeCopied() {
    TieredCache<Integer, byte[]> cache =
        nodes.start(time).cache("files", Integer.class, byte[].class).build();
    CompletableFuture<byte[]> first = new CompletableFuture<>();
    CompletableFuture<byte[]> leader = cache.async().get(1, id -> first);
    CompletableFuture<byte[]> joiner =
        cache.async().get(1, id -> completedFuture(new byte[9 << 20]));

    first.complete(new byte[9 << 20]);

    assertThat(joiner.join().length).isEqualTo(9 << 20);
    assertThat(joiner.join() == leader.join()).isFalse();
  }

  @ParameterizedTest
  @EnumSource
  void aLifetimeOfZeroStoresNothing(Style style) {
    TieredCache<Integer, String> cache =
        style.build(
            rows(nodes.start())
                .timeToLive(
                    (id, value) -> value.startsWith("once") ? Duration.ZERO : Duration.ofHours(1)),
            database);
    cache.put(1, "old");

    style.put(cache, 1, "once 0");
    for (int i = 1; i <= 2; i++) {
      assertThat(RedisServer.shared().command("EXISTS", nodes.recordKey("rows", 1))).isEqualTo(0L);
      database.set(1, "once " + i);
      assertThat(style.get(cache, 1)).isEqualTo("once " + i);
    }
    assertThat(cache.stats().size()).isZero();
  }
}
