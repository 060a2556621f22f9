package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tieredcache.Lookup.Source;
import io.tieredcache.json.JsonCodec;
import io.tieredcache.metrics.TieredCacheMetrics;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class AuditTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  @AutoClose private final LogCapture log = new LogCapture();
  private final RedisServer redis = RedisServer.shared();
  private final Database<Integer, String> database = new Database<>();
  private final FakeTime time = new FakeTime();
  private final TieredCacheManager manager =
      nodes.start(builder -> builder.timekeeper(time).auditsPerSecond(10).nodeName("shop-1"));

  private static CacheBuilder<Integer, String> rows(TieredCacheManager node) {
    // The clock races ahead while an audit runs, so neither an entry nor a load may depend on it.
    return node.cache("rows", Integer.class, String.class)
        .neverExpire()
        .loadTimeout(Duration.ofDays(1));
  }

  /** The node stays caught up, so that L1 goes on answering. */
  private void passHalfASecond() {
    time.advance(Duration.ofMillis(500));
    manager.sync();
  }

  private <K> void keepReading(TieredCache<K, ?> cache, K key, LongSupplier untilPositive) {
    eventually(
        () -> {
          cache.get(key);
          passHalfASecond();
          assertThat(untilPositive.getAsLong()).isPositive();
        });
  }

  private void keepReading(TieredCache<Integer, ?> cache, LongSupplier untilPositive) {
    keepReading(cache, 1, untilPositive);
  }

  private Object command(String name, byte[]... arguments) {
    byte[][] all = new byte[arguments.length + 2][];
    all[0] = name.getBytes(UTF_8);
    all[1] = nodes.recordKey("rows", 1).getBytes(UTF_8);
    System.arraycopy(arguments, 0, all, 2, arguments.length);
    return redis.binaryCommand(all);
  }

  @Test
  void findsExplainsAndRepairsAForgottenInvalidate() {
    MeterRegistry registry = new SimpleMeterRegistry();
    new TieredCacheMetrics(manager).bindTo(registry);
    // docs:start audit-origin
    TieredCache<Integer, String> names =
        manager
            .cache("names", Integer.class, String.class)
            .timeToLive(Duration.ofDays(1))
            .originAuditsPerSecond(1)
            .build(database);
    // docs:end
    TieredCache<Integer, String> elsewhere =
        nodes.start().cache("names", Integer.class, String.class).build(database);
    database.set(1, "secret teapot");
    names.put(1, "secret teapot");
    keepReading(names, () -> names.stats().originAudits().consistent());
    assertThat(elsewhere.get(1)).isEqualTo("secret teapot");

    database.set(1, "secret kettle");
    keepReading(names, () -> names.stats().originAudits().stale());

    nodes.sync();
    assertThat(elsewhere.get(1)).isEqualTo("secret kettle");
    assertThat(names.get(1)).isEqualTo("secret kettle");
    assertThat(log.text())
        .contains("Key \"1\" of cache \"names\" is stale: the origin", "shop-1")
        .containsIgnoringCase("put")
        .doesNotContain("secret");
    assertThat(names.stats().redisAudits().stale()).isZero();
    assertThat(
            registry
                .get("tiered.cache.audits")
                .tags("against", "origin", "result", "stale")
                .functionCounter()
                .count())
        .isOne();
    assertThat(registry.get("tiered.cache.consistency").tag("against", "origin").gauge().value())
        .isStrictlyBetween(0.0, 1.0);
  }

  @ParameterizedTest
  @EnumSource
  void findsARowThatWasInsertedBehindANotFound(Style style) {
    TieredCache<Integer, String> cache =
        style.build(
            rows(manager).nullTimeToLive(Duration.ofDays(1)).originAuditsPerSecond(1), database);
    assertThat(cache.get(1)).isNull();

    database.set(1, "inserted");
    keepReading(cache, () -> cache.stats().originAudits().stale());

    assertThat(cache.get(1)).isEqualTo("inserted");
  }

  @Test
  void aChangeThatFollowsItsCommitLateIsNoAlarm() {
    TieredCache<Integer, String> cache = rows(manager).originAuditsPerSecond(1).build(database);
    cache.put(1, "old");
    database.set(1, "committed");
    keepReading(cache, () -> database.queries().size());
    for (int i = 0; i < 6; i++) {
      passHalfASecond();
    }

    rows(nodes.start()).build().invalidate(1);
    keepReading(cache, () -> cache.stats().originAudits().unconfirmed());

    assertThat(cache.stats().originAudits().stale()).isZero();
  }

  @Test
  void aValueThatDiffersOnEveryLoadIsNoAlarm() {
    AtomicInteger loads = new AtomicInteger();
    TieredCache<Integer, String> cache =
        rows(manager).originAuditsPerSecond(1).build(id -> "load " + loads.incrementAndGet());

    keepReading(cache, () -> cache.stats().originAudits().unconfirmed());

    assertThat(cache.stats().originAudits().stale()).isZero();
    assertThat(cache.get(1)).isEqualTo("load 1");
  }

  /** It has no {@code equals}. */
  public static final class Stock {
    public Map<String, Integer> byShop = new LinkedHashMap<>();
  }

  @Test
  void valuesAreComparedByContentAndNotByBytesOrEquals() {
    AtomicInteger loads = new AtomicInteger();
    AtomicInteger inParis = new AtomicInteger(1);
    TieredCache<Integer, Stock> cache =
        manager
            .cache("stock", Integer.class, Stock.class)
            .neverExpire()
            .codec(new JsonCodec<>())
            .originAuditsPerSecond(1)
            .build(
                id -> {
                  Stock stock = new Stock();
                  (loads.getAndIncrement() == 0
                          ? List.of("Oslo", "Paris")
                          : List.of("Paris", "Oslo"))
                      .forEach(shop -> stock.byShop.put(shop, 1));
                  stock.byShop.put("Paris", inParis.get());
                  return stock;
                });
    keepReading(cache, () -> cache.stats().originAudits().consistent());

    inParis.set(2);

    keepReading(cache, () -> cache.stats().originAudits().stale());
  }

  @Test
  void anOriginThatIsDownIsNoAlarmAndAnOpenBreakerSparesIt() {
    TieredCache<Integer, String> cache =
        rows(manager)
            .originAuditsPerSecond(1)
            .circuitBreaker(1, Duration.ofHours(1))
            .build(database);
    cache.put(1, "cached");
    database.failWith(new IOException("down"));

    keepReading(cache, () -> cache.stats().originAudits().unconfirmed() - 3);

    assertThat(database.queries()).hasSize(1);
    assertThat(cache.stats().originAudits().stale()).isZero();
    assertThat(cache.lookup(1).source()).isEqualTo(Source.L1);
  }

  @Test
  void onlyEntriesThatWereHitAreSampledAndWithinTheRates() {
    TieredCache<Integer, String> cache = rows(manager).originAuditsPerSecond(2).build(database);
    List<Integer> read = Site.keys(0, 100);
    read.forEach(id -> database.set(id, "right"));
    Site.putAll(cache, read, "right");
    Site.putAll(cache, Site.keys(100, 1_000), "unread");

    eventually(
        () -> {
          cache.getAll(read);
          passHalfASecond();
          assertThat(cache.stats().originAudits().consistent()).isGreaterThan(20);
        });

    long seconds = Duration.ofNanos(time.nanoTime()).toSeconds();
    assertThat(database.queries()).hasSizeLessThan((int) (2 * seconds)).allMatch(read::containsAll);
    assertThat(cache.stats().redisAudits().consistent()).isBetween(20L, 10 * seconds);
  }

  @Test
  void anEntryWhoseRecordWasDeletedExpiresWithoutAnAlarm() {
    TieredCache<Integer, String> cache = rows(manager).build(database);
    cache.put(1, "old");
    database.set(1, "new");

    command("DEL");
    keepReading(cache, () -> "new".equals(cache.get(1)) ? 1 : 0);

    assertThat(cache.stats().misses()).as("readers that waited").isZero();
    assertThat(cache.stats().redisAudits().stale()).isZero();
  }

  @Test
  void anEntryWhoseRecordWasOverwrittenWithGarbageExpiresWithoutAnAlarm() {
    TieredCache<Integer, String> cache = rows(manager).build(database);
    cache.put(1, "old");
    database.set(1, "new");

    command("SET", "typed by hand".getBytes(UTF_8));
    keepReading(cache, () -> "new".equals(cache.get(1)) ? 1 : 0);

    assertThat(cache.stats().redisAudits().stale()).isZero();
  }

  @Test
  void theLastCopyOfAnEvictedRecordOutlivesAnOutageOfTheOrigin() {
    TieredCache<Integer, String> cache = rows(manager).backup(Backup.off()).build(database);
    cache.put(1, "cached");
    database.failWith(new IOException("down"));

    command("DEL");
    keepReading(cache, () -> cache.stats().redisAudits().unconfirmed());

    assertThat(cache.get(1)).isEqualTo("cached");
  }

  @Test
  void aValueThatAFullRedisRefusedIsNotLoadedAgain() {
    try (RedisServer full = RedisServer.start();
        TieredCacheManager node =
            nodes.start(
                builder -> builder.redis(full.uri()).timekeeper(time).auditsPerSecond(10))) {
      TieredCache<Integer, String> cache = rows(node).build(database);
      database.set(1, "costly");
      full.command("CONFIG", "SET", "maxmemory", "1");

      keepReading(
          cache,
          () -> {
            node.sync();
            return cache.stats().redisAudits().unconfirmed() - 1;
          });

      assertThat(database.queries()).hasSize(1);
    }
  }

  @Test
  void aFillAfterAnEvictionIsFollowedWithoutAnAlarm() {
    TieredCache<Integer, String> cache = rows(manager).build();
    cache.put(1, "old");
    database.set(1, "newer");

    command("DEL");
    rows(nodes.start()).build(database).get(1);
    keepReading(cache, () -> "newer".equals(cache.get(1)) ? 1 : 0);

    assertThat(cache.stats().redisAudits().stale()).isZero();
  }

  @Test
  void fillsAfterEvictionsDoNotEachCostASearchOfTheLog() {
    try (RedisServer own = RedisServer.start();
        TieredCacheManager other = nodes.start(builder -> builder.redis(own.uri()));
        TieredCacheManager node =
            nodes.start(builder -> builder.redis(own.uri()).timekeeper(time).auditsPerSecond(10))) {
      TieredCache<Integer, String> cache = rows(node).build();
      TieredCache<Integer, String> filler = rows(other).build(id -> "newer");
      List<Integer> ids = List.of(1, 2, 3);
      for (int id : ids) {
        cache.put(id, "old");
        own.command("DEL", nodes.recordKey("rows", id));
        filler.get(id);
      }
      own.command("CONFIG", "RESETSTAT");

      eventually(
          () -> {
            time.advance(Duration.ofMillis(500));
            node.sync();
            assertThat(cache.getAllPresent(ids).values())
                .containsExactly("newer", "newer", "newer");
          });

      // Each search opens a connection, and so does this command.
      assertThat(own.info("total_connections_received")).isEqualTo("2");
    }
  }

  @Test
  void findsAnOldRecordThatWasPutBackByHand() {
    TieredCache<Integer, String> cache = rows(manager).build(database);
    cache.put(1, "old");
    byte[] old = (byte[]) command("GET");
    database.set(1, "new");
    cache.put(1, "new");

    command("SET", old);
    command("SETRANGE", new byte[] {'7'}, new byte[6]); // Dates it back, as this clock is fast.
    keepReading(cache, () -> cache.stats().redisAudits().stale());

    assertThat(log.text()).contains("is stale: Redis");
    assertThat(rows(nodes.start()).build(database).get(1)).isEqualTo("new");
  }

  /** While its hash code is off, L1 cannot find it, and so misses a change. */
  record UnsteadyKey(int id) {
    static volatile int offset;

    @Override
    public boolean equals(Object other) {
      return other instanceof UnsteadyKey key && key.id == id;
    }

    @Override
    public int hashCode() {
      return id + offset;
    }
  }

  @Test
  void findsAnEntryThatOutlivedItsChange() {
    var cache = manager.cache("odd", UnsteadyKey.class, String.class).neverExpire().build();
    var writer =
        nodes
            .start(builder -> builder.nodeName("writer"))
            .cache("odd", UnsteadyKey.class, String.class)
            .neverExpire()
            .build();
    UnsteadyKey key = new UnsteadyKey(1);
    cache.put(key, "old");
    keepReading(cache, key, () -> cache.stats().redisAudits().consistent());

    UnsteadyKey.offset = 1;
    writer.put(key, "new");
    manager.sync();
    UnsteadyKey.offset = 0;
    assertThat(cache.get(key)).isEqualTo("old");
    keepReading(cache, key, () -> cache.stats().redisAudits().stale());

    assertThat(cache.get(key)).isNull();
    assertThat(log.text()).contains("is stale: Redis");
  }

  @Test
  void refusesWhatItCannotDo() {
    Map<String, Consumer<CacheBuilder<Integer, String>>> mistakes =
        Map.of(
            "needs a loader", cache -> cache.originAuditsPerSecond(1).build(),
            "zero or more", cache -> cache.originAuditsPerSecond(-1).build(database),
            "and context exclude",
                cache ->
                    cache
                        .originAuditsPerSecond(1)
                        .context(() -> "tenant", (tenant, task) -> task.run())
                        .build(database));
    mistakes.forEach(
        (message, mistake) ->
            assertThatIllegalArgumentException()
                .isThrownBy(() -> mistake.accept(rows(manager)))
                .withMessageContainingAll("originAuditsPerSecond", message));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> nodes.start(builder -> builder.auditsPerSecond(-1)))
        .withMessageContaining("auditsPerSecond");
  }
}
