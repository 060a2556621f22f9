package io.tieredcache.kafka.faults;

import static io.tieredcache.kafka.faults.Shop.bus;
import static io.tieredcache.kafka.faults.Shop.eventually;
import static io.tieredcache.kafka.faults.Shop.keys;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Stopwatch;
import io.tieredcache.Health.Part;
import io.tieredcache.Lookup.Source;
import io.tieredcache.ManagerBuilder;
import io.tieredcache.StoreException;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Redis is down, frozen or slow, and keeps its records. */
class RedisOutageTest {
  private static final Duration DEFAULT_TIMEOUT = ofMillis(500);

  @AutoClose private final Shop shop = new Shop();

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
}
