package io.tieredcache;

import static io.tieredcache.Nodes.PATIENCE;
import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Site.SHARD;
import static io.tieredcache.Site.awaitService;
import static io.tieredcache.Site.keys;
import static io.tieredcache.Site.putAll;
import static io.tieredcache.Site.rows;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.google.common.primitives.Bytes;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisCluster;
import io.tieredcache.testkit.RedisSentinel;
import io.tieredcache.testkit.RedisServer;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.config.Config;

/**
 * Redis tells the nodes of each change. There is no bus, and a reader's time stands still so that
 * it polls only when told to. Whatever it learns otherwise has come in a message or a reply.
 */
class PublishedChangesTest {
  private static final String CHANNEL = SHARD + "@0";

  @AutoClose private final Site site = new Site();
  private final RedisServer redis = site.redis();

  private TieredCacheManager reader(String uri) {
    return site.add(Site.builder().redis(uri).timekeeper(new FakeTime()).build());
  }

  private static TieredCache<Integer, String> withL1(TieredCacheManager node) {
    return node.cache("rows", Integer.class, String.class).build();
  }

  private String user(String name, String rules) {
    redis.command(("ACL SETUSER " + name + " on >secret ~* +@all " + rules).split(" "));
    return redis.uri().replace("//", "//" + name + ":secret@");
  }

  private long subscribers() {
    return (Long) ((List<?>) redis.command("PUBSUB", "NUMSUB", CHANNEL)).get(1);
  }

  /** Publishes a log entry as its script would have. */
  private void publish(int number) {
    byte[] packed = {0, 0, 0, 0, 0, (byte) number};
    byte[] head = field("head".getBytes(UTF_8));
    byte[] entry = field(Bytes.concat("l".getBytes(UTF_8), packed));
    publish(Bytes.concat(Arrays.copyOfRange(head, 7, 13), packed, entry));
  }

  private void publish(byte[] message) {
    redis.binaryCommand("PUBLISH".getBytes(UTF_8), CHANNEL.getBytes(UTF_8), message);
  }

  private byte[] field(byte[] name) {
    return (byte[]) redis.binaryCommand("HGET".getBytes(UTF_8), SHARD.getBytes(UTF_8), name);
  }

  @Test
  void aChangeReachesAnotherNodeWithoutAPoll() {
    TieredCacheManager node = reader(redis.uri());
    TieredCache<Integer, String> read = withL1(node);
    TieredCache<Integer, String> written = rows(site.node(redis.uri()));
    putAll(read, keys(0, 3), "old");

    written.put(0, "new");
    written.invalidate(1);
    eventually(() -> assertThat(read.get(1)).isNull());
    eventually(() -> assertThat(read.get(0)).isEqualTo("new"));
    written.clear();

    eventually(() -> assertThat(read.get(2)).isNull());
    assertThat(node.stats().repairs()).isZero();
  }

  @Test
  void aMessageHoldsNoValue() throws Exception {
    TieredCache<Integer, String> written = rows(site.node(redis.uri()));
    Socket listener = site.add(new Socket(InetAddress.getLoopbackAddress(), redis.port()));
    listener.getOutputStream().write("PSUBSCRIBE *\r\n".getBytes(UTF_8));
    eventually(() -> assertThat(redis.command("PUBSUB", "NUMPAT")).isEqualTo(1L));

    written.put(42, "account 12345678");
    listener.getOutputStream().write("QUIT\r\n".getBytes(UTF_8));

    assertThat(listener.getInputStream().readAllBytes())
        .asString(UTF_8)
        .contains(SHARD + ":rows:42")
        .doesNotContain("account");
  }

  @Test
  void databasesHearNothingOfEachOther() {
    TieredCacheManager other = reader(redis.uri() + "/1");
    TieredCache<Integer, String> kept = withL1(other);
    kept.put(1, "kept");

    rows(site.node(redis.uri())).invalidate(1);
    kept.put(2, "behind any message");
    other.sync();

    assertThat(kept.lookup(1).source()).isEqualTo(Lookup.Source.L1);
    assertThat(other.stats().imports()).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"resetchannels", "allchannels -subscribe"})
  void withoutChannelsAReplyCarriesWhatItsNodeLacks(String rules) {
    String uri = user("shop", rules);
    TieredCacheManager node = reader(uri);
    TieredCache<Integer, String> read = withL1(node);
    read.put(1, "old");
    rows(site.node(uri)).invalidate(1);
    assertThat(read.get(1)).isEqualTo("old");

    read.put(2, "any write");

    assertThat(read.get(1)).isNull();
    assertThat(node.health().problems()).isEmpty();
    assertThat((String) redis.command("INFO", "commandstats")).doesNotContain("cmdstat_publish");
  }

  @Test
  void messagesMayBeLostLateRepeatedOrDamaged() {
    TieredCacheManager node = reader(redis.uri());
    TieredCache<Integer, String> read = withL1(node);
    putAll(read, keys(2, 6), "old");
    TieredCache<Integer, String> silent = rows(site.node(user("silent", "allchannels -publish")));
    keys(2, 6).forEach(silent::invalidate); // Each key is also its change's number.

    publish("no entry".getBytes(UTF_8));
    publish("a damaged entry, but long enough".getBytes(UTF_8));
    publish(4);
    publish(2);
    eventually(() -> assertThat(read.getAllPresent(keys(2, 6))).containsOnlyKeys(3, 5));
    node.sync();
    assertThat(read.getAllPresent(keys(2, 6))).isEmpty();

    read.put(3, "newer");
    publish(3);
    publish(4);
    read.put(9, "behind those messages");
    assertThat(read.lookup(3).source()).isEqualTo(Lookup.Source.L1);
    assertThat(node.stats().eventsApplied()).isEqualTo(2);
    assertThat(node.stats().repairs()).isEqualTo(2);
  }

  @Test
  void aReplyFillsTheGapThatALostMessageLeft() {
    TieredCache<Integer, String> read = withL1(reader(redis.uri()));
    putAll(read, keys(0, 2), "old");
    rows(site.node(user("silent", "allchannels -publish"))).invalidate(0);
    rows(site.node(redis.uri())).invalidate(1);
    eventually(() -> assertThat(read.getAllPresent(keys(0, 2))).containsOnlyKeys(0));

    read.put(2, "any write");

    assertThat(read.get(0)).isNull();
  }

  @Test
  void aLostSubscriptionComesBackAndNoChangeIsMissed() {
    TieredCacheManager node = reader(redis.uri());
    TieredCache<Integer, String> read = withL1(node);
    TieredCache<Integer, String> written = rows(site.node(user("writer", "resetchannels")));
    putAll(read, keys(0, 2), "old");

    assertThat(redis.command("CLIENT", "KILL", "TYPE", "pubsub")).isEqualTo(1L);
    written.invalidate(0);
    awaitService(node);

    assertThat(read.getAllPresent(keys(0, 2))).containsOnlyKeys(1);
    assertThat(subscribers()).isEqualTo(1);
    rows(site.node(redis.uri())).invalidate(1);
    eventually(() -> assertThat(read.get(1)).isNull());
  }

  @Test
  void aStreamOfMessagesDoesNotHideThatRequestsGoUnanswered() {
    Link link = site.add(Link.to(redis));
    TieredCacheManager node =
        site.add(Site.builder().redis(link.redisUri()).redisTimeout(Duration.ofSeconds(2)).build());
    awaitService(node);

    link.freeze(Link.Direction.TO_SERVER);
    CompletableFuture<Void> synced = node.syncAsync();

    // Taken for a slow reply, they would keep it waiting for half a minute.
    eventually(
        () -> {
          publish(new byte[8_000]);
          assertThat(synced).isCompletedExceptionally();
        });
  }

  @Test
  void aFirstBulkReadMayPassTheLimitOfASubscribedSocket() {
    redis.command("CONFIG", "SET", "client-output-buffer-limit", "pubsub 1mb 0 0");
    putAll(rows(site.node(redis.uri())), keys(0, 16), "x".repeat(200_000));

    assertThat(rows(site.node(redis.uri())).getAllPresent(keys(0, 16))).hasSize(16);
  }

  @Test
  void soMayABulkReadOfLargeValuesInACacheThatSeemedSmall() {
    redis.command("CONFIG", "SET", "client-output-buffer-limit", "pubsub 1mb 0 0");
    putAll(rows(site.node(redis.uri())), keys(0, 100), "x".repeat(50_000));
    TieredCache<Integer, String> read = rows(site.node(redis.uri()));
    keys(100, 105).forEach(key -> read.put(key, "small"));

    assertThat(read.getAllPresent(keys(0, 100))).hasSize(100);
  }

  @Test
  void withSentinelTheSubscriptionFollowsThePrimary() {
    RedisSentinel group = site.add(RedisSentinel.start());
    Config config = new Config().setNettyThreads(2);
    config
        .useSentinelServers()
        .setMasterName(group.masterName())
        .setSentinelAddresses(group.sentinelUris());
    FakeTime time = new FakeTime();
    TieredCacheManager node = site.add(Site.builder().redis(config).timekeeper(time).build());
    TieredCache<Integer, String> read = withL1(node);

    TieredCache<Integer, String> written =
        rows(site.node(group.awaitSuccessorOf(group.killPrimary()).uri()));
    eventually(
        () -> {
          time.advance(Duration.ofMillis(100));
          assertThat(node.syncAsync()).succeedsWithin(PATIENCE);
        });
    read.put(1, "old");
    written.invalidate(1);

    eventually(() -> assertThat(read.get(1)).isNull());
  }

  @Test
  void onAClusterTheSubscriptionFollowsItsSlot() {
    assumeFalse(redis.info("redis_version").startsWith("6."), "Sharded channels came with Redis 7");
    RedisCluster cluster = site.add(RedisCluster.start());
    TieredCacheManager node = reader(cluster.uris().get(0));
    TieredCache<Integer, String> read = withL1(node);
    TieredCacheManager writer = site.node(cluster.uris().get(1));
    TieredCache<Integer, String> written = rows(writer);
    putAll(read, keys(0, 100), "old");
    written.invalidateAll(keys(0, 100));
    eventually(() -> assertThat(read.getAllPresent(keys(0, 100))).isEmpty());

    String shardOf42 = "tc:{shop#37}";
    int slot = cluster.slotOf(shardOf42);
    RedisServer target =
        cluster.primaries().stream()
            .filter(server -> !server.equals(cluster.primaryOf(slot)))
            .findAny()
            .orElseThrow();
    cluster.migrateSlot(slot, target);
    TieredCacheManager live = site.node(cluster.uris().get(0));

    eventually(
        () -> {
          assertThat(writer.syncAsync()).succeedsWithin(PATIENCE);
          assertThat(live.syncAsync()).succeedsWithin(PATIENCE);
          assertThat((List<?>) target.command("PUBSUB", "SHARDNUMSUB", shardOf42 + "@0"))
              .last()
              .matches(count -> (Long) count >= 2);
        });
  }
}
