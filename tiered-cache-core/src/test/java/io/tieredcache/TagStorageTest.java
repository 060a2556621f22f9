package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.Lookup.Source;
import io.tieredcache.adapter.CacheAccess.FillOption;
import io.tieredcache.adapter.LockAccess;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisCluster;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What tags leave in Redis, what they cost there, and what happens if that is lost. */
class TagStorageTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  @AutoClose private final Site site = new Site();
  private final RedisServer shared = RedisServer.shared();

  private static TieredCache<Integer, String> withoutL1(TieredCacheManager node) {
    return TagsTest.tagged(node, "c").maximumSize(0).build();
  }

  private String tokenKey(String tag) {
    return nodes.recordKey("%23tags", tag);
  }

  private long timeToLiveOf(String key) {
    return (Long) shared.command("PTTL", key);
  }

  private String hexOf(String key) {
    return HexFormat.of()
        .formatHex((byte[]) shared.binaryCommand("GET".getBytes(UTF_8), key.getBytes(UTF_8)));
  }

  /** Polls count as requests too, so this takes the fewest of several reads. */
  private static long requestsOfAHit(TieredCacheManager node, TieredCache<Integer, String> cache) {
    long fewest = Long.MAX_VALUE;
    for (int i = 0; i < 10; i++) {
      long before = node.stats().redisRequests();
      assertThat(cache.lookup(i).source()).isEqualTo(Source.L2);
      fewest = Math.min(fewest, node.stats().redisRequests() - before);
    }
    return fewest;
  }

  private static void putTen(TieredCache<Integer, String> cache) {
    Site.keys(0, 10).forEach(key -> cache.put(key, "v all own" + key));
  }

  @Test
  void theFormatIsAsDocumented() {
    withoutL1(nodes.start()).put(1, "tea b", CallOptions.defaults().withTags("a"));

    String first = hexOf(tokenKey("a"));
    String second = hexOf(tokenKey("b"));
    assertThat(first.substring(48, 58)).isEqualTo("88c6c68b01");
    assertThat(hexOf(nodes.recordKey("c", 1)).substring(56))
        .isEqualTo(
            "03 00000014 0001 %s 0001 61 %s 0001 62 7465612062"
                .replace(" ", "")
                .formatted(first.substring(58), second.substring(58)));
  }

  @Test
  void aHitTakesOneRoundTripAlsoAfterRedisForgetsItsScripts() {
    RedisServer redis = site.redis();
    putTen(withoutL1(site.node(redis.uri())));
    TieredCacheManager node = site.node(redis.uri());
    var cache = withoutL1(node);

    assertThat(requestsOfAHit(node, cache)).isEqualTo(1);
    redis.command("SCRIPT", "FLUSH");
    assertThat(requestsOfAHit(node, cache)).isEqualTo(1);
  }

  @Test
  void whereTheTokensScriptIsRefusedItTakesTwo() {
    RedisServer redis = site.redis();
    TieredCacheManager writer = site.node(redis.uri());
    putTen(withoutL1(writer));
    TieredCacheManager node = site.node(redis.uri());
    var cache = withoutL1(node);
    cache.put(10, "v");
    // Redis knows the other scripts by now.
    redis.command("ACL", "SETUSER", "default", "-eval");

    assertThat(requestsOfAHit(node, cache)).isEqualTo(2);
    writer.invalidateTag("own1");
    assertThat(cache.getAll(Site.keys(0, 10))).hasSize(9).doesNotContainKey(1);
  }

  @Test
  void aLostOrDamagedTokenIsAMiss() {
    var cache = withoutL1(nodes.start());
    cache.putAll(Map.of(1, "old a", 2, "old b", 3, "old c", 4, "old d"));

    shared.command("DEL", tokenKey("a"), tokenKey("c"));
    shared.command("SETRANGE", tokenKey("b"), "29", "broken");
    shared.command("HSET", tokenKey("c"), "another", "type");

    assertThat(cache.getAll(Site.keys(1, 5))).containsOnlyKeys(4);
    cache.put(5, "new a b c");
    assertThat(cache.getAll(Site.keys(1, 6))).containsOnlyKeys(4, 5);
  }

  @Test
  void aDamagedListOfTagsIsAMiss() {
    var cache = withoutL1(nodes.start());
    for (int offset = 28; offset < 44; offset++) {
      cache.put(1, "old a");
      byte[] record = HexFormat.of().parseHex(hexOf(nodes.recordKey("c", 1)));
      record[offset] ^= (byte) 0x87;
      shared.binaryCommand("SET".getBytes(UTF_8), nodes.recordKey("c", 1).getBytes(UTF_8), record);

      assertThat(cache.get(1, key -> "new a")).as("byte " + offset).isEqualTo("new a");
    }
  }

  @Test
  void aTokenLastsAsLongAsItsLongestRecordAndAnInvalidationLeavesNone() {
    TieredCacheManager node = nodes.start();
    var cache = TagsTest.tagged(node, "c").backup(Backup.off()).build();
    cache.put(1, "v a b", Duration.ofMinutes(5));
    cache.put(2, "v a", Duration.ofDays(3));
    cache.put(3, "v a", Duration.ofMinutes(5));

    assertThat(timeToLiveOf(tokenKey("b"))).isBetween(200_000L, 301_000L);
    long three = Duration.ofDays(3).toMillis();
    assertThat(timeToLiveOf(tokenKey("a"))).isBetween(three - 100_000, three + 1_000);

    node.invalidateTags(List.of("a", "b", "never used"));
    assertThat((List<?>) shared.command("KEYS", tokenKey("*"))).isEmpty();
  }

  @Test
  void theBudgetOfBackupsBoundsTheTokensThatWouldBeKeptForGood() {
    RedisServer redis = site.redis();
    TieredCacheManager node = site.add(Site.builder().redis(redis.uri()).backupBudget(0).build());
    var cache = withoutL1(node);
    var other = Site.rows(node);
    cache.put(0, "v lasting");
    Site.keys(0, 20).forEach(i -> cache.put(1, "v lasting churn" + i, Duration.ofMillis(1)));

    eventually(
        () -> {
          other.clear(); // This brings the next sweep forward.
          assertThat(redis.command("KEYS", "*%23tags:*"))
              .isEqualTo(List.of(Site.SHARD + ":%23tags:lasting"));
        });
    assertThat(cache.get(0)).isEqualTo("v lasting");
  }

  @Test
  void withoutRedisATokenIsProlongedToo() {
    FakeTime time = new FakeTime();
    var cache = TagsTest.tagged(nodes.start(time), "c").backup(Backup.off()).maximumSize(0).build();
    cache.put(1, "v a", Duration.ofMinutes(1));
    cache.put(2, "v a", Duration.ofDays(3));
    cache.put(3, "v a", Duration.ofMinutes(1));

    time.jump(Duration.ofDays(2));

    assertThat(cache.getAll(Site.keys(1, 4))).containsOnlyKeys(2);
  }

  @Test
  void aTagThatIsInvalidatedInAnOutageStaysSo() {
    Link link = site.add(Link.to(site.redis()));
    TieredCacheManager node = site.node(link.redisUri());
    var cache = TagsTest.tagged(node, "c").build();
    cache.putAll(Map.of(1, "old a", 2, "old b"));
    link.cut();
    eventually(() -> assertThat(node.health().isDegraded(Health.Part.REDIS)).isTrue());
    assertThat(cache.get(3, key -> "local a")).isEqualTo("local a");
    assertThat(cache.getAll(Site.keys(1, 4))).hasSize(3);

    assertThatThrownBy(() -> node.invalidateTag("a")).isInstanceOf(StoreException.class);

    assertThat(cache.getAll(Site.keys(1, 4))).containsOnlyKeys(2);
    link.restore();
    eventually(
        () -> {
          assertThat(cache.get(1)).isNull();
          assertThat(node.health().problems()).isEmpty();
        });
    Site.awaitService(node);
    assertThat(withoutL1(site.node(link.redisUri())).getAll(Site.keys(1, 4))).containsOnlyKeys(2);
  }

  @Test
  void aFullRedisMakesNoTokenAndKeepsNoOldValue() {
    RedisServer redis = site.redis();
    TieredCacheManager node = site.node(redis.uri());
    var cache = withoutL1(node);
    cache.putAll(Map.of(1, "old a", 2, "old b", 3, "old c"));
    redis.command("CONFIG", "SET", "maxmemory", "1");

    cache.put(1, "new d");
    node.invalidateTag("b");

    assertThat(cache.getAll(Site.keys(1, 4))).containsOnlyKeys(3);
    assertThat(cache.get(2, key -> "loaded b")).isEqualTo("loaded b");
  }

  @Test
  void aFullRedisLeavesNoFillOfALockedKeyInL1() {
    RedisServer redis = site.redis();
    TieredCacheManager node = site.node(redis.uri());
    var access = LockAccess.of(TagsTest.tagged(node, "c").build());
    access.lockAsync(List.of(1), 7, Duration.ofHours(1)).join();
    redis.command("CONFIG", "SET", "maxmemory", "1");
    node.sync();

    for (int key : List.of(1, 2)) {
      access.fill(key, "v a", ManagerAccess.of(node).fence(), Set.of(FillOption.AFTER_MISS)).join();
    }

    assertThat(access.getIfLocal(1)).isNull();
    assertThat(access.getIfLocal(2)).isEqualTo("v a");
  }

  @Test
  void onAClusterATagReachesAllShards() {
    RedisCluster cluster = site.add(RedisCluster.start());
    TieredCacheManager writer = site.node(cluster.uris().get(0));
    TieredCacheManager reader = site.node(cluster.uris().get(1));
    List<Integer> keys = Site.keys(0, 100);
    var cache = TagsTest.tagged(reader, "c").build(key -> "v t" + key % 2 + " own" + key);
    var cold = withoutL1(writer);
    assertThat(cache.getAll(keys)).hasSize(100);
    assertThat(cold.getAll(keys)).hasSize(100);

    writer.invalidateTag("t1");
    reader.sync();

    for (var each : List.of(cache, cold)) {
      assertThat(each.getAllPresent(keys).keySet()).hasSize(50).allMatch(key -> key % 2 == 0);
    }
    assertThat(cache.getAll(keys)).hasSize(100);
    assertThat(cold.getAll(keys)).hasSize(100);
  }
}
