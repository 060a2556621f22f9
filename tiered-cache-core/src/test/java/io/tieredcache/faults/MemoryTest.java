package io.tieredcache.faults;

import static io.tieredcache.faults.Shop.eventually;
import static io.tieredcache.faults.Shop.keys;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.Health.Part;
import io.tieredcache.Lookup.Source;
import io.tieredcache.StoreException;
import io.tieredcache.TieredCache;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Redis loses keys, or has no room for them. */
class MemoryTest {
  private static final String LARGE = "x".repeat(10_000);

  @AutoClose private final Shop shop = new Shop();
  @AutoClose private final RedisServer redis = RedisServer.start();

  private void limitMemory(long headroom, String policy) {
    long limit = Long.parseLong(redis.info("used_memory")) + headroom;
    redis.command("CONFIG", "SET", "maxmemory-policy", policy);
    redis.command("CONFIG", "SET", "maxmemory", Long.toString(limit));
  }

  private long records() {
    return (Long) redis.command("DBSIZE") - 1;
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void losingTheLogLosesNoChange(boolean flush) {
    Node a = shop.node(redis.uri());
    Node b = shop.node(redis.uri());
    b.warm(keys(0, 100));

    shop.rows.put(2, "new");
    a.update(1, "new");
    a.cache().clear();
    redis.command(flush ? new String[] {"FLUSHALL"} : new String[] {"DEL", shop.stateKey()});

    b.awaitHealth().assertCurrent(keys(0, 100));
    a.put(3, "new");
    assertThat(b.awaitHealth().get(3)).isEqualTo("new");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "allkeys-lru",
        "allkeys-lfu",
        "allkeys-random",
        "volatile-lru",
        "volatile-lfu",
        "volatile-random",
        "volatile-ttl"
      })
  void evictionNeverYieldsAWrongAnswer(String policy) {
    Node a = shop.node(redis.uri());
    Node b = shop.node(redis.uri());
    limitMemory(1 << 20, policy);

    for (int round = 0; round < 3; round++) {
      for (int key = 0; key < 200; key++) {
        if ((key + round) % 4 == 0) {
          a.update(key, round + LARGE);
        } else {
          a.put(key, round + LARGE);
        }
      }
      b.manager().sync();
      keys(0, 200).forEach(key -> assertThat(b.get(key)).isEqualTo(shop.row(key)));
    }
    assertThat(Long.parseLong(redis.info("evicted_keys"))).isPositive();
    assertThat(records()).isPositive();
  }

  @Test
  void aFullRedisStillServesAndInvalidates() {
    Node a = shop.node(redis.uri());
    Node b = shop.node(redis.uri());
    b.warm(keys(0, 10));
    redis.command("CONFIG", "SET", "maxmemory", "1");

    a.put(1, "new");
    a.update(2, "new");
    assertThat(a.manager().health().isDegraded(Part.REDIS_MEMORY)).isTrue();
    assertThat(a.sourceOf(3)).isEqualTo(Source.L2);
    assertThatThrownBy(() -> a.cache().replace(3, "old", "x")).isInstanceOf(StoreException.class);
    b.manager().sync();
    b.assertCurrent(keys(0, 20));

    keys(0, 20).forEach(key -> shop.rows.put(key, "newer"));
    a.cache().clear();
    b.manager().sync();
    b.assertCurrent(keys(0, 20));
    eventually().until(() -> records() == 0);

    redis.command("FLUSHALL");
    shop.start(shop.builder().redis(redis.uri())).update(1, "newest");
    b.manager().sync();
    b.assertCurrent(keys(0, 20));

    redis.command("CONFIG", "SET", "maxmemory", "0");
    a.put(1, "stored");
    assertThat(a.awaitHealth().get(1)).isEqualTo("stored");
  }

  @Test
  void aNodeThatTheLogHasLeftBehindEmptiesItsL1() {
    try (Link link = Link.to(redis)) {
      Node writer = shop.node(redis.uri());
      Node reader = shop.node(link.redisUri());
      reader.warm(keys(0, 10));
      link.cut();

      writer.update(1, "new");
      var pages = writer.manager().cache("pages", String.class, String.class).build();
      keys(0, 3_000).forEach(key -> pages.invalidate(key + "k".repeat(1_500)));
      link.restore();

      reader.awaitHealth().assertCurrent(keys(0, 10));
      assertThat(reader.manager().stats().localFlushes()).isOne();
      assertThat(shop.loads).hasValue(11);
      assertThat((Long) redis.command("MEMORY", "USAGE", shop.stateKey(), "SAMPLES", "0"))
          .isLessThan(6L << 20);
    }
  }

  @Test
  void aDamagedLogEntryCountsAsAGap() {
    try (Link link = Link.to(redis)) {
      Node reader = shop.node(link.redisUri());
      reader.warm(keys(0, 3));
      link.cut();
      shop.node(redis.uri()).update(1, "new");
      assertThat(redis.command("HSET", shop.stateKey(), "l\0\0\0\0\0\1", "not an entry"))
          .isEqualTo(0L);
      link.restore();

      reader.awaitHealth().assertCurrent(keys(0, 3));
    }
  }

  @Test
  void theSweepFreesWhatAClearLeft() {
    Node node = shop.node(redis.uri());
    TieredCache<Integer, String> other =
        node.manager().cache("prices:other", Integer.class, String.class).build();
    other.put(1, "kept");
    node.warm(keys(0, 3_000));

    node.cache().clear();
    node.put(1, "new");

    eventually().until(() -> records() == 2);
    assertThat(shop.node(redis.uri()).cache().getIfPresent(1)).isEqualTo("new");
    assertThat(redis.info("cmdstat_keys")).isEmpty();
  }

  @Test
  void pastTheBudgetTheLongestExpiredBackupsGo() {
    Node node = shop.start(shop.builder().redis(redis.uri()).backupBudget(15L * LARGE.length()));
    keys(0, 30).forEach(key -> node.put(key, LARGE));
    keys(0, 10).forEach(node.cache()::expire);
    eventually().during(ofSeconds(3)).until(() -> records() == 30);
    keys(10, 20).forEach(node.cache()::expire);

    // A clear brings the next sweep forward.
    node.manager().cache("other", Integer.class, String.class).build().clear();
    eventually().until(() -> records() < 25);
    assertThat(keys(10, 30))
        .allMatch(key -> redis.command("EXISTS", shop.stateKey() + ":prices:" + key).equals(1L));
  }
}
