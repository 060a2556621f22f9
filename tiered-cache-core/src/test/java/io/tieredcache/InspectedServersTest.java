package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Site.keys;
import static io.tieredcache.Site.putAll;
import static io.tieredcache.Site.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.KeyReport.State;
import io.tieredcache.NamespaceReport.CacheUsage;
import io.tieredcache.NamespaceReport.LiveNode;
import io.tieredcache.testkit.RedisCluster;
import io.tieredcache.testkit.RedisSentinel;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.config.Config;

/** Inspections on each kind of Redis, and the list of nodes that it keeps. */
class InspectedServersTest {
  /** Makes each registration older by ARGV[1] milliseconds. */
  private static final String AGE_REGISTRATIONS =
      """
      local ids = redis.call('HGET', KEYS[1], 'nodes')
      for at = 1, #ids, 6 do
        local field = 'n' .. ids:sub(at, at + 5)
        local value = redis.call('HGET', KEYS[1], field)
        local older = struct.pack('>I6', struct.unpack('>I6', value) - ARGV[1])
        redis.call('HSET', KEYS[1], field, older .. value:sub(7))
      end""";

  @AutoClose private final Site site = new Site();

  private static void assertInspectable(
      TieredCacheManager node, TieredCache<Integer, String> rows) {
    putAll(rows, keys(0, 40), "value");
    KeyReport key = node.inspector().withValues().key(rows, 7);
    assertThat(key.redisFailure()).isNull();
    assertThat(key.l2().value()).isEqualTo("value");
    assertThat(key.l2().age()).isLessThan(Duration.ofMinutes(2));
    assertThat(key.history()).isNotEmpty();
    NamespaceReport namespace = node.inspector().namespace();
    assertThat(namespace.caches()).singleElement().returns(40L, CacheUsage::fresh);
    assertThat(namespace.memory().logBytes()).isPositive();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "+@all -time -info -client",
        "-@all +eval +evalsha +script|load +ping +select +info +time +hget +hmget +hset +hsetnx +hdel"
            + " +hstrlen +hscan +mget +set +getrange +setrange +rename +strlen +pttl +pexpire +unlink +scan"
      })
  void needsNoMorePermissionsThanANode(String rules) {
    RedisServer redis = site.redis();
    redis.command(("ACL SETUSER shop on >secret ~tc:{shop}* resetchannels " + rules).split(" "));
    String uri = redis.uri().replace("//", "//shop:secret@");
    TieredCacheManager node = site.node(uri);
    site.node(uri);

    assertInspectable(node, rows(node));

    redis.command("ACL", "SETUSER", "shop", "-scan");
    assertThat(node.inspector().namespace().complete()).isFalse();
    eventually(() -> assertThat(node.inspector().namespace().nodes()).hasSize(2));
  }

  @Test
  void worksOnAClusterWhileASlotMoves() {
    RedisCluster cluster = site.add(RedisCluster.start());
    TieredCacheManager node = site.node(cluster.uris().get(0));
    TieredCache<Integer, String> rows = rows(node);
    assertInspectable(node, rows);
    RedisServer source = cluster.primaries().get(0);
    int slot = cluster.slotOf((String) source.command("RANDOMKEY"));
    Runnable inspectAll =
        () ->
            assertThat(keys(0, 40))
                .allSatisfy(
                    key ->
                        assertThat(node.inspector().key(rows, key).l2().state())
                            .isEqualTo(State.FRESH));

    cluster.migrateSlot(slot, cluster.primaries().get(1), inspectAll);

    inspectAll.run();
  }

  @Test
  void worksWithSentinel() {
    RedisSentinel sentinel = site.add(RedisSentinel.start());
    Config config = new Config();
    config
        .useSentinelServers()
        .setMasterName(sentinel.masterName())
        .setSentinelAddresses(sentinel.sentinelUris());
    TieredCacheManager node = site.add(Site.builder().redis(config).build());

    assertInspectable(node, rows(node));
  }

  @Test
  void stillShowsL1WhileRedisIsDown() {
    RedisServer redis = site.redis();
    TieredCacheManager node = site.node(redis.uri());
    TieredCache<Integer, String> cache = node.cache("rows", Integer.class, String.class).build();
    cache.put(1, "value");
    redis.kill();

    KeyReport key = node.inspector().withValues().key(cache, 1);
    NamespaceReport namespace = node.inspector().namespace();

    assertThat(key.l1().value()).isEqualTo("value");
    assertThat(key.toString()).contains("cannot be read: " + key.redisFailure());
    assertThat(namespace.redisFailure()).isNotNull();
    assertThat(namespace.caches()).singleElement().returns(1L, CacheUsage::l1Entries);
  }

  /** A node whose time stands still registers once, and is then silent like a frozen one. */
  @Test
  void aSilentNodeLagsIsThenUnlistedAndAtLastForgotten() throws IOException {
    RedisServer redis = site.redis();
    ManagerBuilder frozen = Site.builder().redis(redis.uri()).timekeeper(new FakeTime());
    site.add(frozen.nodeName("a&b=\n").build());
    Inspector inspector = site.add(frozen.nodeName("z").build()).inspector();
    eventually(() -> assertThat(redis.command("HSTRLEN", Site.SHARD, "nodes")).isEqualTo(12L));
    LiveNode silent = inspector.namespace().nodes().get(0);
    assertThat(silent.name()).isEqualTo("a&b=\n");
    assertThat(Files.readString(Path.of("pom.xml"))).contains("<version>" + silent.version() + "<");

    redis.command("EVAL", AGE_REGISTRATIONS, "1", Site.SHARD, "20000");
    assertThat(inspector.namespace().nodes().get(0).lag()).isGreaterThan(Duration.ofSeconds(19));

    redis.command("EVAL", AGE_REGISTRATIONS, "1", Site.SHARD, "" + Duration.ofDays(1).toMillis());
    assertThat(inspector.namespace().nodes()).extracting(LiveNode::name).containsExactly("z");

    site.add(frozen.nodeName("new").build());
    eventually(() -> assertThat(redis.command("HSTRLEN", Site.SHARD, "nodes")).isEqualTo(6L));
    assertThat((List<?>) redis.command("HKEYS", Site.SHARD))
        .filteredOn(field -> field.toString().startsWith("n"))
        .as("the list, and one node")
        .hasSize(2);
  }
}
