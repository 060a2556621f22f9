package io.tieredcache.hibernate;

import static io.tieredcache.hibernate.Item.price;
import static io.tieredcache.hibernate.Item.queriedPrice;
import static io.tieredcache.hibernate.Item.setPrice;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.Health;
import io.tieredcache.hibernate.Model.Line;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.hibernate.CacheMode;
import org.hibernate.Session;
import org.hibernate.cache.CacheException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One node loses Redis while the other keeps it, which is the hardest case for the other. */
class OutagesTest {
  private final Site site = new Site();
  private final Link link = Link.to(RedisServer.shared());
  private Node cutOff;
  private Node other;
  private long id;

  private void start(Map<String, String> settings) {
    other = site.node(Item.class);
    Map<String, String> own = new HashMap<>(settings);
    own.put("tieredcache.redis", link.redisUri());
    cutOff = site.node(own, Item.class);
    id = Item.create(other, 1);
    for (Node node : List.of(other, cutOff)) {
      node.warm(price(id));
      node.warm(queriedPrice(id));
    }
  }

  @AfterEach
  void stop() {
    site.close();
    link.close();
  }

  private static ConditionFactory await() {
    return Awaitility.await().pollInterval(Duration.ofMillis(20)).atMost(Duration.ofSeconds(60));
  }

  private void reconnect() {
    link.restore();
    await().ignoreExceptions().untilAsserted(cutOff.manager()::sync);
  }

  private void awaitHitsOf(int price) {
    await()
        .untilAsserted(
            () -> {
              for (Node node : List.of(other, cutOff)) {
                assertThat(node.hit(price(id))).isEqualTo(price);
                assertThat(node.hit(queriedPrice(id))).isEqualTo(price);
              }
            });
  }

  @Test
  void readsGoToTheDatabaseAndWritesFailBeforeTheCommit() {
    start(Map.of("tieredcache.hibernate.failover-wait", "200ms"));
    link.cut();
    other.write(setPrice(id, 2));
    assertThat(cutOff.miss(price(id))).isEqualTo(2);
    assertThat(cutOff.miss(queriedPrice(id))).isEqualTo(2);

    assertThatThrownBy(() -> cutOff.write(setPrice(id, 3)))
        .hasStackTraceContaining("tieredcache.hibernate.failover-wait")
        .hasStackTraceContaining("tieredcache.kafka");
    assertThatThrownBy(() -> cutOff.factory.getCache().evict(Item.class, id))
        .isInstanceOf(CacheException.class);
    assertThat(cutOff.miss(price(id))).isEqualTo(2);
    reconnect();
    awaitHitsOf(2);
  }

  @Test
  void anInsertAndARefreshNeedNoRedis() {
    site.with("hibernate.cache.use_query_cache", "false");
    start(Map.of("tieredcache.hibernate.failover-wait", "0s"));
    link.cut();
    site.sql("update Item set price = 2");

    assertThat(other.read(price(Item.create(cutOff, 5)))).isEqualTo(5);
    cutOff.write(
        session -> {
          session.setCacheMode(CacheMode.REFRESH);
          assertThat(session.byId(Item.class).load(id).price).isEqualTo(2);
        });
    reconnect();
    assertThat(other.read(price(id))).isEqualTo(2);
  }

  @Test
  void aWriteWaitsOutAFailover() throws Exception {
    start(Map.of("tieredcache.hibernate.failover-wait", "60s"));
    link.cut();
    FutureTask<Void> write = new FutureTask<>(() -> cutOff.write(setPrice(id, 2)), null);
    Thread writer = new Thread(write);
    writer.start();
    await().until(() -> writer.getState() == Thread.State.TIMED_WAITING);
    assertThat(other.read(price(id))).isEqualTo(1);

    link.restore();
    write.get();
    assertThat(other.read(price(id))).isEqualTo(2);
    awaitHitsOf(2);
  }

  @Test
  void removingAnEntityWithANaturalIdNeedsRedisOnlyForTheCommit() {
    other = site.node(Line.class);
    cutOff =
        site.node(
            Map.of(
                "tieredcache.redis", link.redisUri(), "tieredcache.hibernate.failover-wait", "60s"),
            Line.class);
    Line line = new Line();
    other.persist(line);
    Function<Session, Line> find =
        s -> s.byNaturalId(Line.class).using("batch", line.batch).using("kind", line.kind).load();
    other.warm(find);

    link.cut();
    cutOff.write(
        session -> {
          session.remove(session.find(Line.class, line.id));
          session.flush();
          link.restore();
        });

    assertThat(other.read(find)).isNull();
  }

  @Test
  void aWriteMayCommitAnywayAndClearOnReconnecting() {
    start(Map.of("tieredcache.hibernate.commit-without-locks", "true"));
    link.cut();
    cutOff.write(setPrice(id, 2));
    assertThat(cutOff.miss(price(id))).isEqualTo(2);

    reconnect();
    assertThat(other.read(price(id))).isEqualTo(2);
    assertThat(other.read(queriedPrice(id))).isEqualTo(2);
    awaitHitsOf(2);
  }

  @Test
  void kafkaSuspendsTheRegionsOnEveryNodeUntilTheyAreCleared() {
    site.withKafka().with("tieredcache.hibernate.lock-timeout", "10m");
    start(Map.of("tieredcache.hibernate.failover-wait", "0s"));
    link.cut();
    List<Integer> seen = new ArrayList<>();
    cutOff.write(
        session -> {
          setPrice(id, 2).accept(session);
          Node.aroundCommit(
              session,
              () -> {
                await().untilAsserted(() -> seen.add(other.miss(price(id))));
                await().untilAsserted(() -> seen.add(other.miss(queriedPrice(id))));
                other.warm(price(id));
                other.warm(queriedPrice(id));
              },
              () -> {
                seen.add(other.miss(price(id)));
                seen.add(other.miss(queriedPrice(id)));
              });
        });
    assertThat(seen).containsExactly(1, 1, 2, 2);
    await().untilAsserted(() -> assertThat(other.hit(price(id))).isEqualTo(2));
    reconnect();
    awaitHitsOf(2);
  }

  @Test
  void aFaultAfterTheDatabaseCommitsIsNoRollback() {
    start(Map.of());
    cutOff.write(
        session -> {
          setPrice(id, 2).accept(session);
          session.createMutationQuery("update Item set price = 0 where id < 0").executeUpdate();
          Node.aroundCommit(session, () -> {}, link::cut);
        });
    assertThat(other.miss(price(id))).isEqualTo(2);
    assertThat(other.miss(queriedPrice(id))).isEqualTo(2);
    reconnect();
    awaitHitsOf(2);
  }

  private void loseRedisData() {
    for (Object key : (List<?>) RedisServer.shared().command("KEYS", "*" + site.name + "*")) {
      RedisServer.shared().command("DEL", (String) key);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLockLostWithRedisStillKeepsTheOldRowOut(boolean readerStartsAfterTheLoss) {
    site.with("tieredcache.hibernate.lock-timeout", "10m");
    start(Map.of());
    List<Integer> seen = new ArrayList<>();
    cutOff.write(
        session -> {
          setPrice(id, 2).accept(session);
          Node.aroundCommit(
              session,
              () -> {
                loseRedisData();
                if (readerStartsAfterTheLoss) {
                  other = site.node(Map.of("hibernate.hbm2ddl.auto", "update"), Item.class);
                }
                seen.add(other.warm(price(id)));
                seen.add(other.warm(price(id)));
              },
              () -> seen.add(other.read(price(id))));
        });
    assertThat(seen).containsExactly(1, 1, 2);
  }

  @Test
  void onlyTheFirstNodeOnAnEmptyRedisWaitsBeforeItCaches() {
    id = Item.create(site.node(Item.class), 1);
    loseRedisData();
    other = site.node(Map.of("tieredcache.hibernate.lock-timeout", "1s"), Item.class);
    await().untilAsserted(() -> assertThat(other.hit(price(id))).isEqualTo(1));

    Node later = site.node(Map.of("tieredcache.hibernate.lock-timeout", "10m"), Item.class);
    assertThat(later.hit(price(Item.create(later, 2)))).isEqualTo(2);
  }

  @Test
  void withoutRedisThereAreNoLocksToLose() {
    site.node(Item.class);
    other =
        site.node(
            Map.of("tieredcache.redis", "in-process", "tieredcache.hibernate.lock-timeout", "10m"),
            Item.class);
    assertThat(other.hit(price(Item.create(other, 1)))).isEqualTo(1);
  }

  @Test
  void withoutKafkaTheFirstLoadAfterAChangeIsCachedWhereEachStatementHasItsSnapshot() {
    site.with("hibernate.connection.isolation", "READ_COMMITTED");
    start(Map.of());
    for (int price = 2; price < 6; price++) {
      Function<Session, Integer> read = price % 2 == 0 ? price(id) : queriedPrice(id);
      other.write(setPrice(id, price));
      other.factory.getCache().evict(Item.class, id);
      assertThat(cutOff.miss(read)).isEqualTo(price);
      assertThat(cutOff.hit(read)).isEqualTo(price);
    }
  }

  @Test
  void boundedStalenessSparesTheRoundTrip() {
    start(Map.of("tieredcache.hibernate.strict-reads", "false"));
    long before = cutOff.manager().stats().redisRequests();
    for (int i = 0; i < 200; i++) {
      cutOff.read(price(id));
    }
    assertThat(cutOff.manager().stats().redisRequests() - before).isLessThan(100);

    other.write(setPrice(id, 2));
    awaitHitsOf(2);
    link.cut();
    other.write(setPrice(id, 3));
    await().untilAsserted(() -> assertThat(cutOff.miss(price(id))).isEqualTo(3));
  }

  @Test
  void anApplicationStartsWithoutRedis() {
    link.cut();
    cutOff =
        site.node(
            Map.of(
                "tieredcache.redis", link.redisUri(), "tieredcache.hibernate.lock-timeout", "1s"),
            Item.class);
    site.sql("insert into Item (id, price) values (1, 5)");
    assertThat(cutOff.miss(price(1))).isEqualTo(5);
    assertThat(cutOff.manager().health().isDegraded(Health.Part.REDIS)).isTrue();

    reconnect();
    await().untilAsserted(() -> assertThat(cutOff.hit(price(1))).isEqualTo(5));
  }
}
