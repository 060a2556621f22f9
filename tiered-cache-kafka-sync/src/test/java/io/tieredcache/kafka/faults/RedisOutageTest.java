package io.tieredcache.kafka.faults;

import static io.tieredcache.kafka.faults.Shop.bus;
import static io.tieredcache.kafka.faults.Shop.eventually;
import static io.tieredcache.kafka.faults.Shop.keys;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Stopwatch;
import com.google.common.base.Throwables;
import io.tieredcache.Health.Part;
import io.tieredcache.Lookup.Source;
import io.tieredcache.ManagerBuilder;
import io.tieredcache.StoreException;
import io.tieredcache.TieredCache;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Redis is down, frozen or slow, and keeps its records. */
class RedisOutageTest {
  private static final Duration DEFAULT_TIMEOUT = ofMillis(500);

  @AutoClose private final Shop shop = new Shop();
  @AutoClose private final StoppableClock clock = new StoppableClock();
  @AutoClose private final RedisServer redis = RedisServer.start();
  @AutoClose private final Link link = Link.to(redis);
  private final String direct = redis.uri();

  private ManagerBuilder impatient() {
    return shop.builder().redis(link.redisUri()).redisTimeout(DEFAULT_TIMEOUT);
  }

  private void inject(String fault) {
    switch (fault) {
      case "down" -> link.cut();
      case "frozen" -> link.freeze();
      case "stopped" -> redis.freeze();
      default -> link.delay(ofSeconds(3));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"down", "frozen", "stopped", "slow"})
  void callersStopWaitingAndChangesTravelThroughKafka(String fault) {
    Node a = shop.start(impatient().bus(bus())).awaitHealth();
    Node b = shop.start(impatient().bus(bus())).awaitHealth();
    shop.nodeWithoutKafka(direct).warm(keys(0, 10));
    a.warm(keys(0, 10));
    b.warm(keys(0, 10));

    inject(fault);
    assertThat(a.sourceOf(100)).isEqualTo(Source.ORIGIN);
    assertThat(a.manager().health().isDegraded(Part.REDIS)).isTrue();

    long requests = a.manager().stats().redisRequests();
    keys(1_000, 2_000).forEach(key -> assertThat(a.get(key)).isEqualTo("old"));
    assertThat(a.manager().stats().redisRequests() - requests).as("probes").isLessThan(100);
    assertThatThrownBy(a.manager()::sync).isInstanceOf(StoreException.class);
    assertThatThrownBy(() -> a.cache().putIfAbsent(50, "x")).isInstanceOf(StoreException.class);

    a.update(1, "new");
    a.put(2, "new");
    a.assertCurrent(keys(0, 10));
    eventually().untilAsserted(() -> b.assertCurrent(keys(0, 10)));
    eventually().during(ofSeconds(3)).until(() -> b.get(5).equals("old"));
    eventually().until(() -> b.sourceOf(5) == Source.L1);

    redis.thaw();
    link.restore();
    a.awaitHealth();
    b.awaitHealth().assertCurrent(keys(0, 10));
    Node cold = shop.nodeWithoutKafka(direct);
    assertThat(cold.held(keys(3, 10))).isEqualTo(7);
    cold.assertCurrent(keys(0, 10));
  }

  @Test
  void theOriginStaysProtectedAndBackupsOutliveIt() {
    Semaphore answers = new Semaphore(0);
    AtomicInteger queries = new AtomicInteger();
    AtomicBoolean originIsDown = new AtomicBoolean();
    Node node = shop.start(impatient());
    TieredCache<Integer, String> cache =
        node.manager()
            .cache("rows", Integer.class, String.class)
            .timeToLive(ofSeconds(1))
            .maximumConcurrentLoads(2)
            .build(
                key -> {
                  if (originIsDown.get()) {
                    throw new IOException("The database is down");
                  }
                  queries.incrementAndGet();
                  answers.acquire();
                  return "row";
                });
    link.cut();
    node.awaitDegraded(Part.REDIS);

    List<CompletableFuture<String>> reads =
        keys(0, 100).stream().map(i -> cache.async().get(i % 5)).toList();
    eventually().during(ofMillis(300)).until(() -> queries.get() == 2);
    answers.release(100);
    assertThat(reads).allMatch(read -> read.join().equals("row"));
    assertThat(queries).hasValue(5);

    originIsDown.set(true);
    eventually()
        .until(
            () -> {
              assertThat(cache.get(1)).isEqualTo("row");
              return cache.stats().loadFailures() > 0;
            });
    assertThat(cache.lookup(1).source()).isEqualTo(Source.BACKUP);
  }

  @Test
  void changesReachRedisThoughEveryNodeRestarted() {
    Node writer = shop.start(impatient().bus(bus())).awaitHealth();
    Node filler = shop.nodeWithoutKafka(direct);
    filler.warm(keys(0, 10));
    filler.manager().cache("stock", Integer.class, String.class).build().put(1, "old");
    filler.close();

    link.cut();
    writer.update(1, "new");
    writer.put(2, "new");
    writer.manager().cache("stock", Integer.class, String.class).build().clear();
    writer.close();

    Node successor = shop.start(shop.builder().redis(direct).bus(bus()));
    successor.assertCurrent(keys(1, 3));
    assertThat(successor.awaitHealth().held(keys(3, 10))).isEqualTo(7);
    Node cold = shop.nodeWithoutKafka(direct);
    cold.assertCurrent(keys(0, 10));
    assertThat(cold.manager().cache("stock", Integer.class, String.class).build().get(1)).isNull();
  }

  @Test
  void withoutKafkaAChangeThrowsAndIsStillReplayed() {
    Node node = shop.start(impatient()).awaitHealth();
    shop.nodeWithoutKafka(direct).warm(keys(0, 3));
    node.warm(keys(0, 3));

    link.cut();
    assertThatThrownBy(() -> node.put(1, "secret value"))
        .isInstanceOf(StoreException.class)
        .hasMessageContaining("may not be recorded")
        .satisfies(e -> assertThat(Throwables.getStackTraceAsString(e)).doesNotContain("secret"));
    node.assertCurrent(keys(0, 3));

    link.restore();
    node.awaitHealth();
    shop.nodeWithoutKafka(direct).assertCurrent(keys(0, 3));
  }

  @Test
  void aNodeThatHearsNothingServesItsL1AsBackup() {
    Node node = shop.start(impatient().timekeeper(clock)).awaitHealth();
    clock.stop();
    node.warm(keys(0, 1));
    node.manager().sync();

    link.cut();
    clock.advance(ofMillis(1_999));
    node.awaitDegraded(Part.REDIS);
    assertThat(node.sourceOf(0)).isEqualTo(Source.L1);
    clock.advance(ofMillis(1));
    assertThat(node.sourceOf(0)).isEqualTo(Source.BACKUP);
    assertThat(node.get(0)).isEqualTo("old");
  }

  @ParameterizedTest
  @ValueSource(strings = {"down", "frozen"})
  void aNodeStartsWithoutRedisAndRecovers(String fault) {
    Node other = shop.node(direct);
    other.warm(keys(0, 3));
    inject(fault);

    Node node = shop.start(impatient().bus(bus()));
    assertThat(node.manager().health().toString())
        .as("the connection failed before the start ran out of time")
        .doesNotContain("still connecting");
    assertThat(node.manager().health().isDegraded(Part.REDIS)).isTrue();
    assertThat(node.sourceOf(0)).isEqualTo(Source.ORIGIN);
    node.update(1, "new");
    eventually().untilAsserted(() -> other.assertCurrent(keys(0, 3)));

    link.restore();
    assertThat(node.awaitHealth().held(keys(2, 3))).isOne();
    assertThat(node.manager().stats().localFlushes()).isOne();
  }

  @Test
  void aPutThatArrivesLateStoresNothing() {
    Node late = shop.start(impatient()).awaitHealth();
    Node other = shop.nodeWithoutKafka(direct);
    other.put(1, "first");

    link.freeze(Link.Direction.TO_SERVER);
    assertThatThrownBy(() -> late.put(1, "late")).isInstanceOf(StoreException.class);
    late.close();
    other.put(1, "newest");
    long repairs = other.manager().stats().repairs();

    link.restore();
    eventually().until(() -> other.manager().stats().repairs() > repairs);
    assertThat(other.cache().getIfPresent(1)).isNull();
  }

  /** Until its deadline a put may still be stored, and must not then follow a later one. */
  @Test
  void aPutWhoseConnectionBreaksReturnsNoEarlierThanItsDeadline() {
    Node node = shop.start(impatient().redisTimeout(ofSeconds(2)).bus(bus())).awaitHealth();
    Node other = shop.nodeWithoutKafka(direct);
    node.put(1, "first");

    link.freeze(Link.Direction.TO_CLIENT);
    Stopwatch watch = Stopwatch.createStarted();
    CompletableFuture<Void> put = node.cache().async().put(1, "second");
    eventually().until(() -> put.isDone() || "second".equals(other.cache().getIfPresent(1)));
    link.cut();

    put.join();
    assertThat(watch.elapsed()).isGreaterThanOrEqualTo(ofSeconds(2));
  }

  @Test
  void anAtomicCallThatArrivesLateChangesNothing() {
    Node late = shop.start(impatient()).awaitHealth();
    Node other = shop.nodeWithoutKafka(direct);
    other.put(1, "first");

    assertThatThrownBy(
            () ->
                late.cache()
                    .compute(
                        1,
                        (key, value) -> {
                          link.freeze(Link.Direction.TO_SERVER);
                          return "late";
                        }))
        .isInstanceOf(StoreException.class);
    link.restore();

    assertThat(late.awaitHealth().get(1)).isEqualTo("first");
    assertThat(other.awaitHealth().get(1)).isEqualTo("first");
  }

  @ParameterizedTest
  @ValueSource(strings = {"uri", "config", "borrowed"})
  void everyKindOfClientReconnectsPromptly(String kind) {
    Config config = new Config();
    config.useSingleServer().setAddress(link.redisUri());
    RedissonClient borrowed = kind.equals("borrowed") ? Redisson.create(config) : null;
    try {
      ManagerBuilder builder = impatient().timekeeper(clock);
      Node node =
          shop.start(
                  borrowed != null
                      ? builder.redis(borrowed)
                      : kind.equals("config") ? builder.redis(config) : builder)
              .awaitHealth();

      // Long enough for Redisson's own back-off to reach several seconds.
      link.cut();
      node.awaitDegraded(Part.REDIS);
      eventually().during(ofSeconds(12)).until(() -> !node.manager().health().isHealthy());
      clock.stop();
      link.restore();

      // The probe that is under way may still fail. The next one must not.
      for (int probes = 0; probes < 2; probes++) {
        long failures = node.manager().stats().redisFailures();
        clock.advance(ofMillis(100));
        eventually()
            .until(
                () ->
                    node.manager().health().isHealthy()
                        || node.manager().stats().redisFailures() > failures);
      }
      eventually().until(() -> node.manager().health().isHealthy());
      node.close();
    } finally {
      if (borrowed != null) {
        borrowed.shutdown();
      }
    }
  }
}
