package io.tieredcache.faults;

import static io.tieredcache.faults.Shop.eventually;
import static io.tieredcache.faults.Shop.keys;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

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
import java.util.function.LongSupplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Redis is down or slow and keeps its records, and there is no bus. */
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
  void withoutKafkaAChangeThrowsAndIsStillReplayed() {
    Node node = shop.start(impatient()).awaitHealth();
    shop.node(direct).warm(keys(0, 3));
    node.warm(keys(0, 3));

    link.cut();
    assertThatThrownBy(() -> node.put(1, "secret value"))
        .isInstanceOf(StoreException.class)
        .hasMessageContaining("may not be recorded")
        .satisfies(e -> assertThat(Throwables.getStackTraceAsString(e)).doesNotContain("secret"));
    node.assertCurrent(keys(0, 3));

    link.restore();
    node.awaitHealth();
    shop.node(direct).assertCurrent(keys(0, 3));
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

  @Test
  void aPutThatArrivesLateStoresNothing() {
    Node late = shop.start(impatient()).awaitHealth();
    Node other = shop.node(direct);
    other.put(1, "first");

    link.freeze(Link.Direction.TO_SERVER);
    assertThatThrownBy(() -> late.put(1, "late")).isInstanceOf(StoreException.class);
    late.close();
    other.put(1, "newest");
    LongSupplier applied =
        () -> other.manager().stats().repairs() + other.manager().stats().eventsApplied();
    long before = applied.getAsLong();

    link.restore();
    eventually().until(() -> applied.getAsLong() > before);
    assertThat(other.cache().getIfPresent(1)).isNull();
  }

  @Test
  void anAtomicCallThatArrivesLateChangesNothing() {
    Node late = shop.start(impatient()).awaitHealth();
    Node other = shop.node(direct);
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

  @Test
  void everyKindOfClientReconnectsPromptly() {
    try (Client uri = new Client(Kind.URI);
        Client config = new Client(Kind.CONFIG);
        Client borrowed = new Client(Kind.BORROWED)) {
      List<Client> clients = List.of(uri, config, borrowed);
      clients.forEach(Client::cutOff);

      // Long enough for Redisson's own back-off to reach several seconds.
      eventually().during(ofSeconds(12)).until(() -> clients.stream().noneMatch(Client::isHealthy));

      clients.forEach(Client::assertPromptReconnection);
    }
  }

  private enum Kind {
    URI,
    CONFIG,
    BORROWED
  }

  /** A node with a link and a clock of its own, so that all kinds can wait out one outage. */
  private final class Client implements AutoCloseable {
    private final Link ownLink = Link.to(redis);
    private final StoppableClock ownClock = new StoppableClock();
    private final Kind kind;
    private final RedissonClient borrowed;
    private final Node node;

    Client(Kind kind) {
      this.kind = kind;
      Config config = new Config();
      config.useSingleServer().setAddress(ownLink.redisUri());
      borrowed = kind == Kind.BORROWED ? Redisson.create(config) : null;
      ManagerBuilder builder = shop.builder().redisTimeout(DEFAULT_TIMEOUT).timekeeper(ownClock);
      node =
          shop.start(
                  switch (kind) {
                    case URI -> builder.redis(ownLink.redisUri());
                    case CONFIG -> builder.redis(config);
                    case BORROWED -> builder.redis(borrowed);
                  })
              .awaitHealth();
    }

    boolean isHealthy() {
      return node.manager().health().isHealthy();
    }

    void cutOff() {
      ownLink.cut();
      node.awaitDegraded(Part.REDIS);
    }

    void assertPromptReconnection() {
      ownClock.stop();
      ownLink.restore();

      // The probe that is under way may still fail. The next one must not.
      for (int probes = 0; probes < 2; probes++) {
        long failures = node.manager().stats().redisFailures();
        ownClock.advance(ofMillis(100));
        eventually()
            .alias(kind.name())
            .until(() -> isHealthy() || node.manager().stats().redisFailures() > failures);
      }
      eventually().alias(kind.name()).until(this::isHealthy);
    }

    @Override
    public void close() {
      node.close();
      if (borrowed != null) {
        borrowed.shutdown();
      }
      ownClock.close();
      ownLink.close();
    }
  }
}
