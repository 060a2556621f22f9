package io.tieredcache.kafka.faults;

import static io.tieredcache.kafka.faults.Shop.bus;
import static io.tieredcache.kafka.faults.Shop.eventually;
import static io.tieredcache.kafka.faults.Shop.keys;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.Health.Part;
import io.tieredcache.Lookup.Source;
import io.tieredcache.ManagerBuilder;
import io.tieredcache.ManagerStats;
import io.tieredcache.StoreException;
import io.tieredcache.TieredCache;
import io.tieredcache.kafka.KafkaBus;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kafka is down, lags or loses its topic. */
class KafkaOutageTest {
  /** At 2 s L1 would count as backup, and be refreshed even if the node had not read the log. */
  private static final Duration WITHIN_STALENESS = ofSeconds(2).minusMillis(1);

  private static final AtomicInteger nextLink = new AtomicInteger();

  @AutoClose private static final KafkaServer kafka = KafkaServer.start(9);

  @AutoClose private final Shop shop = new Shop();
  @AutoClose private final StoppableClock clock = new StoppableClock();
  private final Link link = kafka.link(nextLink.getAndIncrement());
  private final String redis = RedisServer.shared().uri();

  /** With the bus's own timeout, since these tests wait for it. */
  private ManagerBuilder behindLink(String redisUri) {
    return shop.builder().redis(redisUri).bus(KafkaBus.create(link.address()));
  }

  private Node direct(String redisUri) {
    return shop.start(shop.builder().redis(redisUri).bus(bus(kafka.bootstrapServers())))
        .awaitHealth();
  }

  /** Makes changes at the worst moment, just after a poll, and grants the promised time. */
  private void assertSeenInTime(Node reader, List<Integer> keys, Runnable changes) {
    clock.stop();
    reader.manager().sync();
    changes.run();
    clock.advance(WITHIN_STALENESS);
    eventually().untilAsserted(() -> reader.assertCurrent(keys));
    clock.resume();
  }

  @ParameterizedTest
  @ValueSource(strings = {"down", "frozen", "lagging"})
  void nobodyBlocksAndStalenessIsBounded(String fault) {
    Node writer = shop.start(behindLink(redis)).awaitHealth();
    Node reader = shop.start(behindLink(redis).timekeeper(clock)).awaitHealth();
    reader.warm(keys(0, 1_000));

    switch (fault) {
      case "down" -> link.cut();
      case "frozen" -> link.freeze();
      default -> link.delay(ofSeconds(20));
    }
    assertSeenInTime(
        reader,
        keys(0, 1),
        () -> {
          writer.put(0, "new");
          ManagerStats stats = writer.manager().stats();
          assertThat(stats.eventsPublished() + stats.publishFailures()).as("answers").isZero();
        });

    writer.awaitDegraded(Part.BUS);
    assertSeenInTime(
        reader,
        keys(0, 100),
        () -> {
          keys(1, 100).forEach(key -> writer.put(key, "new"));
          writer.close(); // The last change heals too, though its writer is gone.
        });

    link.restore();
    reader.awaitHealth();
    assertThat(keys(100, 1_000)).allMatch(key -> reader.sourceOf(key) == Source.L1);
    assertThat(shop.loads).hasValue(1_000);
  }

  @Test
  void aRecreatedOrGrownTopicIsFollowed() {
    Node writer = direct(redis);
    ManagerBuilder builder = shop.builder().redis(redis).bus(bus(kafka.bootstrapServers()));
    Node reader = shop.start(builder.timekeeper(clock)).awaitHealth();
    reader.warm(keys(0, 100));

    kafka.deleteTopic(shop.topic);
    assertSeenInTime(reader, keys(0, 1), () -> writer.put(0, "new"));

    eventually().until(() -> kafka.partitions(shop.topic) == 1);
    kafka.growTopic(shop.topic, 2);
    shop.rows.putAll(Map.of(1, "new", 2, "new"));
    shop.produce(kafka.bootstrapServers(), 0, "{\"cache\":\"prices\",\"key\":1}");
    shop.produce(kafka.bootstrapServers(), 1, "{\"cache\":\"prices\",\"key\":2}");
    eventually().untilAsserted(() -> reader.assertCurrent(keys(0, 3)));
    assertThat(keys(3, 100)).allMatch(key -> reader.sourceOf(key) == Source.L1);
  }

  @Test
  void aNodeStartsWithoutKafkaAndCatchesUp() {
    Node first = direct(redis);
    first.warm(keys(0, 3));
    first.close();
    link.cut();

    Node node = shop.start(behindLink(redis));
    assertThat(node.manager().health().isDegraded(Part.BUS)).isTrue();
    assertThat(node.sourceOf(0)).isEqualTo(Source.L2);
    assertThat(node.sourceOf(1)).isEqualTo(Source.L2);
    shop.rows.put(1, "new");
    shop.produce(kafka.bootstrapServers(), 0, "{\"cache\":\"prices\",\"key\":1}");

    link.restore();
    node.awaitHealth().assertCurrent(keys(0, 3));
  }

  @Test
  void withNeitherAChangeThrowsAndReadsGoOn() {
    try (Link toRedis = Link.to(RedisServer.shared())) {
      Node node =
          shop.start(behindLink(toRedis.redisUri()).redisTimeout(ofSeconds(1))).awaitHealth();
      node.warm(keys(0, 3));
      toRedis.cut();
      link.cut();

      assertThatThrownBy(() -> node.update(1, "new"))
          .isInstanceOf(StoreException.class)
          .hasMessageContainingAll("Redis", "nor did the bus take it");
      node.assertCurrent(keys(0, 10));

      toRedis.restore();
      link.restore();
      node.awaitHealth();
      shop.nodeWithoutKafka(redis).assertCurrent(keys(0, 3));
    }
  }

  @Test
  void aNodeThatStartsWithNeitherHearsWhatItMissed() {
    try (Link toRedis = Link.to(RedisServer.shared())) {
      Node writer = direct(redis);
      toRedis.cut();
      link.cut();
      Node node = shop.start(behindLink(toRedis.redisUri()));
      TieredCache<Integer, String> rows =
          node.manager().cache("rows", Integer.class, String.class).build();
      assertThat(rows.get(1, key -> "old")).isEqualTo("old");
      writer.manager().cache("rows", Integer.class, String.class).build().invalidate(1);
      node.awaitDegraded(Part.BUS);

      link.restore();
      eventually().until(() -> !node.manager().health().isDegraded(Part.BUS));
      assertThat(rows.getIfPresent(1)).isNull();
    }
  }

  @Test
  void aRestartOfRedisWhileKafkaIsDownStartsANewEpoch() {
    try (RedisServer own = RedisServer.start()) {
      Node writer = direct(own.uri());
      writer.warm(keys(0, 10));
      own.command("SAVE");
      writer.update(1, "new");
      writer.close();
      link.cut();
      own.restart();

      Node node = shop.start(behindLink(own.uri()));
      eventually().until(() -> !node.manager().health().isDegraded(Part.REDIS));
      assertThat(node.held(keys(0, 10))).isZero();
    }
  }

  @Test
  void anotherSiteHearsOfChangesMadeWhileKafkaWasDown() {
    Node here = shop.start(behindLink(redis)).awaitHealth();
    Node there = direct(redis + "/1");
    there.warm(keys(0, 3));

    link.cut();
    here.put(1, "new");
    eventually().until(() -> here.manager().stats().publishFailures() > 0);
    link.restore();

    eventually().untilAsserted(() -> there.assertCurrent(keys(0, 3)));
    assertThat(here.awaitHealth().sourceOf(1)).isEqualTo(Source.L1);
  }
}
