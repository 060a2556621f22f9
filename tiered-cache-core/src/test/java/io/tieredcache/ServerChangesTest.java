package io.tieredcache;

import static io.tieredcache.Nodes.PATIENCE;
import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Site.SHARD;
import static io.tieredcache.Site.awaitService;
import static io.tieredcache.Site.follow;
import static io.tieredcache.Site.keys;
import static io.tieredcache.Site.putAll;
import static io.tieredcache.Site.rows;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.Health.Part;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.time.Instant;
import java.util.HexFormat;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Which events make a node distrust its server. There is no bus, so a new term empties the cache.
 * Nodes log in as the default user, whose rules a test narrows only once its servers are set up.
 */
class ServerChangesTest {
  private static final String LARGE = "large ".repeat(10_000);

  @AutoClose private final Site site = new Site();

  private static void restrict(String rule, RedisServer... servers) {
    for (RedisServer server : servers) {
      server.command("ACL", "SETUSER", "default", rule);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "first replica, +info",
    "last replica gone, +info",
    "script flush, +info",
    "script flush, -info",
    "lost socket, +info",
    "lost socket, -info"
  })
  void aHarmlessEventEmptiesNothing(String event, String rule) {
    RedisServer redis = site.redis();
    RedisServer replica = event.startsWith("last") ? site.replicaOf(redis) : null;
    String replicationId = redis.info("master_replid");
    restrict(rule, redis);
    Link link = site.add(Link.to(redis));
    TieredCacheManager node = site.node(link.redisUri());
    TieredCache<Integer, String> rows = rows(node);
    putAll(rows, keys(0, 10), "kept");
    rows.put(10, LARGE);

    switch (event) {
      case "first replica" -> site.replicaOf(redis);
      case "script flush" -> redis.command("SCRIPT", "FLUSH");
      case "lost socket" -> {
        link.cut();
        eventually(() -> assertThat(node.health().isDegraded(Part.REDIS)).isTrue());
        link.restore();
      }
      default -> {
        replica.kill();
        redis.command("CONFIG", "SET", "repl-backlog-ttl", "1");
      }
    }
    if (event.contains("replica")) {
      eventually(() -> assertThat(redis.info("master_replid")).isNotEqualTo(replicationId));
    }
    awaitService(node);
    rows.put(11, LARGE);

    assertThat(rows(site.node(redis.uri())).getAllPresent(keys(0, 12))).hasSize(12);
    assertThat(node.stats().localFlushes()).isZero();
  }

  @Test
  void aFirstReplicaEmptiesNothingWhileNoNodeRuns() {
    RedisServer redis = site.redis();
    try (TieredCacheManager node = site.node(redis.uri())) {
      rows(node).put(1, "kept");
    }

    site.replicaOf(redis);

    assertThat(rows(site.node(redis.uri())).get(1)).isEqualTo("kept");
  }

  /** The reader has not heard of the lost change, so only the server's identity can warn it. */
  @ParameterizedTest
  @ValueSource(strings = {"+info", "-info"})
  void aFailoverThatAProxyHidesServesNoLostValue(String rule) {
    RedisServer first = site.redis();
    RedisServer second = site.replicaOf(first);
    // The new backend socket must not get the old one's client id by chance.
    keys(0, 500).forEach(unused -> second.command("PING"));
    Link proxy = site.add(Link.to(first));
    restrict(rule, first);
    TieredCacheManager node = site.node(proxy.redisUri());
    TieredCache<Integer, String> reader = rows(node);
    reader.put(1, "replaced");
    eventually(() -> assertThat(second.command("EXISTS", SHARD + ":rows:1")).isEqualTo(1L));
    second.command("REPLICAOF", "NO", "ONE");
    restrict(rule, second);

    proxy.handOver(second.port());
    rows(site.node(first.uri())).put(1, "lost");

    assertThat(reader.get(1)).isNull();
    awaitService(node);
    assertThat(reader.get(1)).isNull();
    assertThat(node.stats().redisFailures()).isZero();
  }

  @Test
  void aFailbackWhileNoNodeRunsServesNoLostValue() {
    RedisServer first = site.redis();
    RedisServer second = site.redis();
    try (TieredCacheManager node = site.node(first.uri())) {
      TieredCache<Integer, String> rows = rows(node);
      rows.put(1, "replaced");
      follow(second, first);
      second.command("REPLICAOF", "NO", "ONE");
      rows.put(1, "lost");
    }

    follow(first, second);
    first.command("REPLICAOF", "NO", "ONE");

    assertThat(first.command("GET", SHARD + ":rows:1")).asString().endsWith("replaced");
    assertThat(rows(site.node(first.uri())).get(1)).isNull();
  }

  /** The node's time stands still, so it does not poll, and its write takes the lost number. */
  @Test
  void aFailbackUnderAnOpenSocketIsFoundByTheNextPoll() {
    RedisServer first = site.redis();
    RedisServer second = site.redis();
    TieredCacheManager node =
        site.add(Site.builder().redis(first.uri()).timekeeper(new FakeTime()).build());
    TieredCache<Integer, String> rows = rows(node);
    rows.put(1, "replaced");
    follow(second, first);
    second.command("REPLICAOF", "NO", "ONE");
    rows.put(1, "lost");
    follow(first, second);
    first.command("REPLICAOF", "NO", "ONE");
    rows.put(2, "takes the lost number");

    node.sync();

    assertThat(rows.get(1)).isNull();
  }

  @Test
  void withoutInfoAClientIdThatHasGoneBackCountsAsARestart() {
    RedisServer redis = site.redis("user default on nopass ~* +@all -info");
    try (TieredCacheManager node = site.node(redis.uri())) {
      rows(node).put(1, "from an old snapshot");
    }

    byte[] millionthClientIn2001 = HexFormat.of().parseHex("0000000f4240" + "00e8d4a51000");
    redis.binaryCommand(
        "HSET".getBytes(UTF_8),
        SHARD.getBytes(UTF_8),
        "client".getBytes(UTF_8),
        millionthClientIn2001);

    TieredCache<Integer, String> rows = rows(site.node(redis.uri()));
    assertThat(rows.get(1)).isNull();
    rows.put(2, "kept");
    assertThat(rows(site.node(redis.uri())).get(2)).isEqualTo("kept");
  }

  @ParameterizedTest
  @ValueSource(strings = {"demoted", "fenced off"})
  void aNodeBehindOneAddressFollowsItToTheSuccessor(String fate) {
    RedisServer first = site.redis();
    RedisServer second = site.replicaOf(first);
    Link balancer = site.add(Link.to(first));
    TieredCacheManager node = site.node(balancer.redisUri());
    TieredCache<Integer, String> rows = rows(node);
    rows.put(1, LARGE); // Opens the socket for large values too.

    second.command("REPLICAOF", "NO", "ONE");
    if (fate.equals("demoted")) {
      first.command("REPLICAOF", "127.0.0.1", "1");
    } else {
      first.command("CONFIG", "SET", "min-replicas-to-write", "1");
    }
    eventually(() -> assertThatThrownBy(node::sync).isInstanceOf(StoreException.class));
    balancer.moveNewConnectionsTo(second.port());

    awaitService(node);
    rows.put(2, "small");
    rows.put(3, LARGE);
    assertThat(second.command("EXISTS", SHARD + ":rows:2", SHARD + ":rows:3")).isEqualTo(2L);
  }

  @Test
  void aPrimaryThatRefusesWritesIsOneOutage() {
    RedisServer redis = site.redis();
    TieredCacheManager node = site.node(redis.uri());
    TieredCache<Integer, String> rows =
        node.cache("rows", Integer.class, String.class).build(key -> "loaded");

    redis.command("CONFIG", "SET", "min-replicas-to-write", "1");

    assertThat(node.syncAsync())
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withMessageContaining("NOREPLICAS");
    Instant since = node.health().problems().get(0).since();
    long probes = node.stats().redisRequests();
    eventually(
        () -> {
          assertThat(rows.get((int) node.stats().redisRequests())).isEqualTo("loaded");
          assertThat(node.stats().redisRequests()).isGreaterThan(probes + 5);
        });
    assertThat(node.health().problems()).map(Health.Problem::since).containsExactly(since);

    redis.command("CONFIG", "SET", "min-replicas-to-write", "0");
    awaitService(node);
    assertThat(node.stats().localFlushes()).isZero();
  }
}
