package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Nodes.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.tieredcache.Database.Gate;
import io.tieredcache.Lookup.Source;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.EntryAccess;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Deadlines, cache B and the null guard, on a clock that the test moves. */
class ExpiryTest {
  private static final Duration TTL = Duration.ofMinutes(10);
  private static final Duration MILLI = Duration.ofMillis(1);

  @RegisterExtension final Nodes nodes = new Nodes();
  private final FakeTime time = new FakeTime();
  private final Database<Long, String> database = new Database<>();
  private final CacheBuilder<Long, String> builder =
      nodes.start(time).cache("c", Long.class, String.class);

  @Test
  void anEntryIsFreshUpToItsDeadlineExactly() {
    var cache = builder.jitter(Jitter.none()).build();
    cache.put(1L, "value");

    time.advance(TTL.minus(MILLI));
    assertThat(cache.get(1L)).isEqualTo("value");
    assertThat(cache.lookup(1L)).isEqualTo(new Lookup<>("value", Source.L1, TTL.minus(MILLI)));
    time.advance(MILLI);
    assertThat(cache.get(1L)).isNull();
  }

  @Test
  void anEntryInL1IsNoFresherThanItsRecord() {
    var cache = builder.jitter(Jitter.none()).build();
    cache.put(1L, "value");
    time.jump(Duration.ofMinutes(9));
    CacheAccess.of(cache).close();
    cache = builder.build();

    assertThat(cache.lookup(1L)).isEqualTo(new Lookup<>("value", Source.L2, Duration.ofMinutes(9)));
    time.jump(Duration.ofMinutes(1));
    assertThat(cache.get(1L)).isNull();
  }

  @Test
  void theLaterTimeToLiveWins() {
    var cache =
        builder
            .timeToLive(Duration.ZERO)
            .timeToLive((key, value) -> key == 1 ? MILLI : Duration.ofSeconds(Long.MAX_VALUE))
            .build();
    cache.putAll(Map.of(1L, "short", 2L, "endless"));

    time.jump(Duration.ofDays(10_000));
    assertThat(cache.getAllPresent(List.of(1L, 2L))).containsOnlyKeys(2L);
  }

  static Stream<Arguments> jitters() {
    return Stream.of(
        arguments(null, 9, 10),
        arguments(Jitter.none(), 10, 10),
        arguments(Jitter.shorten(0.5), 5, 10),
        arguments(Jitter.spread(0.3), 7, 13),
        arguments(Jitter.add(Duration.ofMinutes(1), Duration.ofMinutes(5)), 11, 15));
  }

  @ParameterizedTest
  @MethodSource("jitters")
  void jitterFillsItsRangeAndStaysWithin(Jitter jitter, long fromMinutes, long toMinutes) {
    var cache = (jitter == null ? builder : builder.jitter(jitter)).build();
    LongSummaryStatistics lives = new LongSummaryStatistics();
    for (long key = 0; key < 1_000; key++) {
      cache.put(key, "value");
      lives.accept(EntryAccess.of(cache).remainingLife(key).toMillis());
    }

    long from = fromMinutes * 60_000;
    long to = toMinutes * 60_000;
    assertThat(lives.getMin()).isBetween(from, from + (to - from) / 20);
    assertThat(lives.getMax()).isBetween(to - (to - from) / 20, to);
  }

  @Test
  void theBackupIsServedAtOnceForAnHourAndKeptForGood() {
    var cache = builder.jitter(Jitter.none()).build(database);
    cache.putAll(Map.of(1L, "backup", 2L, "backup", 3L, "backup"));
    List.of(1L, 2L, 3L).forEach(key -> database.set(key, "loaded"));

    time.jump(TTL.plusHours(1).minus(MILLI));
    assertThat(cache.get(1L)).isEqualTo("backup");
    eventually(() -> assertThat(cache.get(1L)).isEqualTo("loaded"));
    time.jump(MILLI);
    assertThat(cache.get(2L)).isEqualTo("loaded");

    time.jump(Duration.ofDays(10_000));
    database.failWith(new SQLException("down"));
    assertThat(cache.lookup(3L))
        .extracting(Lookup::value, Lookup::source)
        .containsExactly("backup", Source.BACKUP);
  }

  @Test
  void keptForEndsTheBackup() {
    var cache =
        builder.jitter(Jitter.none()).backup(Backup.permanent().keptFor(TTL)).build(database);
    cache.putAll(Map.of(1L, "backup", 2L, "backup"));
    database.failWith(new SQLException("down"));

    time.jump(TTL.plus(TTL).minus(MILLI));
    assertThat(cache.get(1L)).isEqualTo("backup");
    eventually(() -> assertThat(cache.stats().loadFailures()).isOne());
    time.jump(MILLI);
    assertThatThrownBy(() -> cache.get(2L)).isInstanceOf(LoadException.class);
  }

  @Test
  void withBackupOffCallersWaitAtTheDeadline() {
    var cache = builder.backup(Backup.off()).build(database);
    cache.put(1L, "old");
    database.set(1L, "new");

    time.jump(TTL);
    assertThat(cache.lookup(1L).source()).isEqualTo(Source.ORIGIN);
  }

  @ParameterizedTest
  @CsvSource({"0, 500", "8000, 4000", "600000, 10000"})
  void aFailedRefreshRestsForHalfTheTimeOverdue(long overdueMillis, long restMillis) {
    Semaphore failures = new Semaphore(0);
    var cache =
        builder
            .jitter(Jitter.none())
            .listener(
                new CacheListener<>() {
                  @Override
                  public void onChange(CacheEvent<Long> event) {}

                  @Override
                  public void onRefreshFailure(Long key, LoadException failure) {
                    failures.release();
                  }
                })
            .build(database);
    cache.put(1L, "backup");
    database.failWith(new SQLException("down"));
    time.jump(TTL.plusMillis(overdueMillis));
    assertThat(cache.get(1L)).isEqualTo("backup");
    failures.acquireUninterruptibly();

    database.failWith(null);
    database.set(1L, "new");
    time.advance(Duration.ofMillis(restMillis - 1));
    for (int i = 0; i < 1_000; i++) {
      assertThat(cache.get(1L)).isEqualTo("backup");
    }
    assertThat(database.queries()).hasSize(1);

    time.advance(MILLI);
    eventually(() -> assertThat(cache.get(1L)).isEqualTo("new"));
  }

  @Test
  void aRefreshThatNeverReturnsIsGivenUpAndRepeated() {
    var cache = builder.buildAsync(key -> inBackground(() -> database.load(key)));
    cache.put(1L, "backup");
    database.set(1L, "new");
    time.jump(TTL);
    Gate stuck = database.holdNextQuery();
    cache.get(1L);
    stuck.awaitQuery();

    time.advance(Duration.ofSeconds(30));

    assertThat(cache.stats().loadFailures()).isOne();
    eventually(
        () -> {
          time.advance(Duration.ofSeconds(1));
          assertThat(cache.get(1L)).isEqualTo("new");
        });
    stuck.open();
  }

  @Test
  void aLoadSlowerThanItsLeaseStillLands() {
    var cache = builder.build(database);
    database.set(1L, "slow");
    Gate gate = database.holdNextQuery();
    var caller = inBackground(() -> cache.get(1L));
    gate.awaitQuery();

    time.jump(Duration.ofSeconds(20));
    gate.open();

    assertThat(caller.join()).isEqualTo("slow");
    assertThat(cache.getIfPresent(1L)).isEqualTo("slow");
  }

  @ParameterizedTest
  @CsvSource({"PT10M, , PT1M", "PT5S, , PT5S", "PT10M, PT3M, PT3M"})
  void notFoundHasItsOwnDeadlineAndNoBackup(Duration ttl, Duration setting, Duration expected) {
    builder.timeToLive(ttl);
    var cache = (setting == null ? builder : builder.nullTimeToLive(setting)).build(database);
    cache.get(1L);
    database.set(1L, "created");

    time.jump(expected.minus(MILLI));
    assertThat(cache.get(1L)).isNull();
    time.jump(MILLI);
    assertThat(cache.get(1L)).isEqualTo("created");
  }

  @Test
  void theNullGuardCanBeTurnedOff() {
    var cache = builder.nullTimeToLive(Duration.ZERO).build(database);
    cache.get(1L);
    database.set(1L, "created");

    assertThat(cache.get(1L)).isEqualTo("created");
  }
}
