package io.tieredcache.kafka.faults;

import static io.tieredcache.kafka.faults.Shop.bus;
import static io.tieredcache.kafka.faults.Shop.eventually;
import static io.tieredcache.kafka.faults.Shop.keys;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.CacheTransaction;
import io.tieredcache.Health.Part;
import io.tieredcache.Lookup.Source;
import io.tieredcache.ManagerBuilder;
import io.tieredcache.StoreException;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.kafka.KafkaBus;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Sites with a Redis each, and programs that only write to the topic. */
class SitesTest {
  @AutoClose private final Shop shop = new Shop();
  @AutoClose private final StoppableClock clock = new StoppableClock();
  @AutoClose private final RedisServer eastRedis = RedisServer.start();
  private final String westRedis = RedisServer.shared().uri();

  @Test
  void aChangeInvalidatesTheOtherSiteOnceAndDoesNotEcho() {
    Node east = shop.node(eastRedis.uri());
    List<Node> west = List.of(shop.node(westRedis), shop.node(westRedis));
    west.forEach(node -> node.warm(keys(0, 20)));

    keys(0, 10).forEach(key -> east.put(key, "new"));
    eventually().untilAsserted(() -> west.forEach(node -> node.assertCurrent(keys(0, 20))));
    shop.rows.put(15, "new");
    east.cache().expire(15);
    eventually().untilAsserted(() -> west.get(0).assertCurrent(keys(0, 20)));

    eventually()
        .during(ofSeconds(2))
        .until(
            () ->
                west.stream().mapToLong(node -> node.manager().stats().imports()).sum() == 11
                    && west.stream().allMatch(node -> node.manager().stats().eventsPublished() == 0)
                    && east.manager().stats().imports() == 0);
    assertThat(keys(0, 10)).allMatch(key -> east.sourceOf(key) == Source.L1);

    shop.rows.put(19, "new");
    east.cache().clear();
    eventually().untilAsserted(() -> west.forEach(node -> node.assertCurrent(keys(0, 20))));
  }

  @Test
  void oneSitesRedisDiesUnnoticedByTheOther() {
    Node east =
        shop.start(shop.builder().redis(eastRedis.uri()).redisTimeout(ofSeconds(2)).bus(bus()))
            .awaitHealth();
    Node west = shop.node(westRedis);
    east.warm(keys(0, 100));
    west.warm(keys(0, 100));
    eastRedis.command("SAVE");

    eastRedis.kill();
    east.update(1, "new");
    west.put(2, "new");
    eventually().untilAsserted(() -> east.assertCurrent(keys(0, 3)));
    eventually().untilAsserted(() -> west.assertCurrent(keys(0, 3)));
    eastRedis.restart();
    east.awaitHealth();

    shop.nodeWithoutKafka(eastRedis.uri()).assertCurrent(keys(0, 100));
    assertThat(west.manager().health().problems()).isEmpty();
    assertThat(west.manager().stats().imports()).isOne();
    assertThat(keys(2, 100)).allMatch(key -> west.sourceOf(key) == Source.L1);
  }

  @Test
  void aWriterWithoutRedisLocksBothSitesThroughKafka() {
    try (Link link = Link.to(eastRedis)) {
      Node writer = shop.node(link.redisUri());
      List<Node> readers = List.of(shop.node(eastRedis.uri()), shop.node(westRedis));
      readers.forEach(node -> node.warm(keys(0, 2)));
      link.cut();
      eventually().until(() -> !writer.manager().health().problems().isEmpty());

      try (CacheTransaction tx = writer.manager().beginTransaction()) {
        writer.cache().invalidate(1);
        tx.commit(
            () -> {
              eventually()
                  .until(() -> readers.stream().allMatch(node -> node.held(keys(0, 2)) == 1));
              readers.forEach(node -> node.assertCurrent(keys(0, 2)));
              shop.rows.put(1, "new");
              // The writer might die here, so the readers must not need its unlock.
              readers.forEach(node -> node.assertCurrent(keys(0, 2)));
            });
      }
      for (Node reader : readers) {
        eventually().until(() -> reader.sourceOf(1) == Source.L1);
        reader.assertCurrent(keys(0, 2));
      }
    }
  }

  @Test
  void anAtomicCallWhoseAnswerIsLostReachesTheOtherSite() {
    try (Link link = Link.to(eastRedis)) {
      ManagerBuilder builder = shop.builder().redis(link.redisUri()).redisTimeout(ofSeconds(2));
      Node east = shop.start(builder.bus(bus())).awaitHealth();
      Node west = shop.node(westRedis);
      List.of(east, west).forEach(node -> node.warm(keys(0, 2)));

      BiFunction<Integer, String, String> commitAndLoseTheAnswer =
          (key, old) -> {
            shop.rows.put(key, "new");
            link.freeze(Link.Direction.TO_CLIENT);
            return "new";
          };
      assertThatThrownBy(() -> east.cache().compute(1, commitAndLoseTheAnswer))
          .isInstanceOf(StoreException.class);
      link.restore();

      eventually().untilAsserted(() -> west.assertCurrent(keys(0, 2)));
      assertThat(east.awaitHealth().manager().stats().imports()).isZero();
    }
  }

  @Test
  void aSecondInvalidationCoversALaggingReplica() {
    Node east = shop.node(eastRedis.uri());
    String namespace = shop.namespace;
    KafkaBus sharedBus = bus();
    // docs:start sites
    TieredCacheManager manager =
        TieredCacheManager.builder(namespace)
            .redis(westRedis)
            .bus(sharedBus)
            .repeatInvalidationsAfter(Duration.ofSeconds(3))
            .build();
    // docs:end
    try (manager) {
      AtomicReference<String> replica = new AtomicReference<>("old");
      Node west =
          new Node(
                  shop,
                  manager,
                  manager.cache("prices", Integer.class, String.class).build(key -> replica.get()))
              .awaitHealth();

      east.put(1, "new");
      eventually().until(() -> manager.stats().imports() > 0);
      assertThat(west.get(1)).isEqualTo("old");
      replica.set("new");

      eventually().until(() -> west.get(1).equals("new"));
      assertThat(east.sourceOf(1)).isEqualTo(Source.L1);
    }
  }

  @Test
  void theSecondInvalidationComesAfterExactlyItsDelay() {
    ManagerBuilder builder = shop.builder().redis(westRedis).bus(bus()).timekeeper(clock);
    Node west = shop.start(builder.repeatInvalidationsAfter(ofSeconds(3))).awaitHealth();
    clock.stop();
    shop.produce("{\"cache\":\"prices\",\"key\":1}");
    eventually().until(() -> importsAfterRound(west) == 1);

    clock.advance(Duration.ofMillis(2_999));
    assertThat(importsAfterRound(west)).isOne();
    clock.advance(Duration.ofMillis(1));
    assertThat(importsAfterRound(west)).isEqualTo(2);
  }

  private static long importsAfterRound(Node node) {
    node.manager().sync();
    return node.manager().stats().imports();
  }

  @Test
  void anOutsideProducerInvalidatesEverySiteAndItsMistakesAreCounted() {
    List<Node> sites = List.of(shop.node(eastRedis.uri()), shop.node(westRedis));
    sites.forEach(node -> node.warm(keys(0, 10)));

    keys(1, 4).forEach(key -> shop.rows.put(key, "new"));
    shop.produce(
        "not JSON",
        "{\"cache\":\"prices\"}",
        "{\"cache\":\"unknown {cache}*\",\"key\":1}",
        "{\"cache\":\"prices\",\"key\":\"not a number\"}",
        "{\"cache\":\"prices\",\"key\":1}",
        "{\"cache\":\"prices\",\"keys\":[\"2\",3]}");
    for (Node node : sites) {
      eventually().untilAsserted(() -> node.assertCurrent(keys(0, 10)));
      assertThat(node.manager().stats().malformedEvents()).isEqualTo(2);
      assertThat(node.sourceOf(9)).isEqualTo(Source.L1);
    }

    shop.rows.put(9, "new");
    shop.produce("{\"cache\":\"prices\",\"all\":true}");
    eventually().untilAsserted(() -> sites.forEach(node -> node.assertCurrent(keys(0, 10))));
  }

  @Test
  void aChangeOfAnUnknownKindClearsItsCacheInBothTiers() {
    Node node = shop.node(eastRedis.uri());
    node.warm(keys(0, 10));

    shop.rows.put(2, "new");
    shop.produce(
        "{'events':[{'changes':[{'kind':'melt','cache':'prices','key':1}]}]}".replace('\'', '"'));

    eventually().until(() -> node.held(keys(0, 10)) == 0);
    assertThat(node.get(2)).isEqualTo("new");
    assertThat(node.manager().stats().malformedEvents()).isZero();
  }

  @Test
  void aBacklogBeyondItsBoundIsReplayedFromKafka() {
    try (Link link = Link.to(eastRedis)) {
      Node node = shop.node(link.redisUri());
      node.warm(keys(0, 10));
      link.cut();
      node.awaitDegraded(Part.REDIS);

      shop.rows.putAll(Map.of(1, "new", 2, "new"));
      shop.produce("{\"cache\":\"prices\",\"key\":1}");
      shop.produce(
          IntStream.rangeClosed(1, 21)
              .mapToObj(i -> keys(i * 10_000, (i + 1) * 10_000))
              .map(keys -> "{\"cache\":\"prices\",\"keys\":" + keys + "}")
              .toArray(String[]::new));
      shop.produce("{\"cache\":\"prices\",\"key\":2}");
      eventually().untilAsserted(() -> node.assertCurrent(keys(0, 10)));
      link.restore();

      node.awaitHealth();
      Node cold = shop.nodeWithoutKafka(eastRedis.uri());
      assertThat(cold.held(keys(3, 10))).isEqualTo(7);
      cold.assertCurrent(keys(0, 10));
    }
  }
}
