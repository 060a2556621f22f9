package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Site.SHARD;
import static io.tieredcache.Site.keys;
import static io.tieredcache.Site.putAll;
import static io.tieredcache.Site.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.testkit.RedisServer;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Backups on a real server with little memory and Redis's default policy, which evicts nothing. */
class BackupBudgetTest {
  private static final String VALUE = "x".repeat(10_000);

  @AutoClose private final Site site = new Site();

  private static long present(RedisServer redis, List<Integer> keys) {
    return keys.stream()
        .filter(key -> redis.command("EXISTS", SHARD + ":rows:" + key).equals(1L))
        .count();
  }

  @Test
  void backupsLeaveRoomForOthersBeforeRedisIsFull() {
    RedisServer redis = site.redis("maxmemory 16mb");
    TieredCache<Integer, String> rows = rows(site.node(redis.uri()));
    keys(0, 1_100).forEach(key -> rows.put(key, VALUE));

    keys(100, 1_100).forEach(rows::expire);

    eventually(() -> assertThat(Long.parseLong(redis.info("used_memory"))).isLessThan(10L << 20));
    assertThat(present(redis, keys(0, 100))).as("fresh records").isEqualTo(100);
    assertThat(present(redis, keys(1_090, 1_100))).as("the youngest backups").isPositive();
    assertThat(redis.info("errorstat_OOM")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"+info", "-info"})
  void aFullRedisGetsRoomAgain(String rule) {
    RedisServer redis = site.redis();
    redis.command("ACL", "SETUSER", "shop", "on", ">secret", "~*", "+@all", rule);
    TieredCacheManager node = site.node(redis.uri().replace("//", "//shop:secret@"));
    TieredCache<Integer, String> rows = rows(node);
    putAll(rows, keys(0, 1_000), VALUE);
    keys(0, 1_000).forEach(rows::expire);

    redis.command("CONFIG", "SET", "maxmemory", "9mb");

    eventually(
        () -> {
          rows.put(-1, VALUE);
          assertThat(rows.get(-1)).isEqualTo(VALUE);
        });
    assertThat(node.health().problems()).isEmpty();
  }

  @Test
  void anotherNodeTakesOverTheSweep() {
    RedisServer redis = site.redis();
    TieredCacheManager first = site.node(redis.uri());
    eventually(() -> assertThat(redis.command("HEXISTS", SHARD, "sweeper")).isEqualTo(1L));
    TieredCache<Integer, String> rows =
        rows(site.add(Site.builder().redis(redis.uri()).backupBudget(0).build()));
    putAll(rows, keys(0, 10), VALUE);
    keys(0, 5).forEach(rows::expire);

    first.close();

    eventually(() -> assertThat(present(redis, keys(0, 5))).isZero());
    assertThat(present(redis, keys(5, 10))).isEqualTo(5);
  }
}
