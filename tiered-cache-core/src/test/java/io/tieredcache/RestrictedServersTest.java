package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Site.SHARD;
import static io.tieredcache.Site.awaitService;
import static io.tieredcache.Site.keys;
import static io.tieredcache.Site.putAll;
import static io.tieredcache.Site.rows;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.Health.Part;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.CacheAccess.FillOption;
import io.tieredcache.adapter.EntryAccess;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.LockAccess;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Servers that allow less than everything: the cache works, or says why it cannot. */
class RestrictedServersTest {
  private static final Pattern WORD = Pattern.compile("\"((?:[^\"\\\\]++|\\\\.)*+)\"");

  @AutoClose private final Site site = new Site();

  /** Returns the address for a user with these rules. The test's own commands may do anything. */
  private static String restricted(RedisServer redis, String rules) {
    redis.command(("ACL SETUSER shop on >secret ~* +@all " + rules).split(" "));
    return redis.uri().replace("//", "//shop:secret@");
  }

  private static void useEverything(TieredCacheManager node, RedisServer redis) {
    TieredCache<Integer, String> rows = rows(node);
    putAll(rows, keys(0, 10), "small");
    rows.put(10, "large".repeat(100_000));
    assertThat(rows.compute(1, (key, value) -> value + "er")).isEqualTo("smaller");
    assertThat(rows.get(11, key -> "loaded")).isEqualTo("loaded");
    rows.expire(2);
    LockAccess.of(rows).lockAsync(List.of(3), 7, Duration.ofMinutes(1)).join();
    assertThat(rows.getAllPresent(keys(0, 12))).hasSize(10).doesNotContainKeys(2, 3);
    node.sync();
    Fence fence = ManagerAccess.of(node).fence();
    Set<FillOption> afterMiss = Set.of(FillOption.AFTER_MISS);
    assertThat(CacheAccess.of(rows).fill(3, "locked", fence, afterMiss).join()).isFalse();
    assertThat(CacheAccess.of(rows).fill(12, "filled", fence, afterMiss).join()).isTrue();
    assertThat(EntryAccess.of(rows).keyPages().next()).contains(1, 10, 11);
    rows.clear();
    eventually(() -> assertThat(redis.command("DBSIZE")).isEqualTo(1L));
    assertThat(node.health().problems()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"-time", "-info -time -client -cluster"})
  void allWorksWithoutTimeOrInfo(String rules) {
    RedisServer redis = site.redis();
    TieredCacheManager node = site.node(restricted(redis, rules));

    useEverything(node, redis);

    redis.command("FLUSHALL");
    awaitService(node);
    var cache = node.cache("other", Integer.class, String.class).build();
    long before = System.currentTimeMillis();
    cache.put(1, "value");
    byte[] record =
        (byte[]) redis.binaryCommand("GET".getBytes(UTF_8), (SHARD + ":other:1").getBytes(UTF_8));
    assertThat(StoredRecord.parse(record).writtenAt())
        .isBetween(before - Nodes.PATIENCE.toMillis(), System.currentTimeMillis() + 1);
  }

  @Test
  void theAccessRuleOfTheFirstReleaseIsStillEnough() {
    RedisServer redis = site.redis();
    String rules =
        "resetchannels -@all +eval +evalsha +script|load +ping +select +info +time +hget +hmget +hset"
            + " +hsetnx +hdel +hstrlen +hscan +mget +set +getrange +setrange +rename +strlen +pttl +pexpire +unlink +scan";

    useEverything(site.node(restricted(redis, rules)), redis);
  }

  /** Redis Enterprise, Azure and Dragonfly refuse these in scripts, which no access rule can do. */
  @Test
  void noScriptCallsInfoOrScanOrTouchesAnUndeclaredKey() throws IOException {
    RedisServer redis = site.redis();
    Socket monitor = site.add(new Socket(InetAddress.getLoopbackAddress(), redis.port()));
    monitor.getOutputStream().write("MONITOR\r\n".getBytes(UTF_8));
    var lines = new BufferedReader(new InputStreamReader(monitor.getInputStream(), UTF_8));
    assertThat(lines.readLine()).isEqualTo("+OK");

    useEverything(site.node(redis.uri()), redis);
    redis.command("ECHO", "the end");

    Set<String> called = new HashSet<>();
    List<String> declared = List.of();
    for (String line = lines.readLine(); !line.endsWith("\"the end\""); line = lines.readLine()) {
      List<String> words = WORD.matcher(line).results().map(word -> word.group(1)).toList();
      if (line.contains(" lua] ")) {
        called.add(words.get(0));
        assertThat(declared)
            .containsAll(
                words.stream()
                    .filter(word -> word.startsWith(SHARD) && !word.equals(SHARD + "@0"))
                    .toList());
      } else if (words.get(0).startsWith("EVAL")) {
        declared = words.subList(3, 3 + Integer.parseInt(words.get(2)));
      }
    }
    assertThat(called).contains("GETRANGE", "RENAME", "UNLINK").doesNotContain("INFO", "SCAN");
  }

  @ParameterizedTest
  @CsvSource({
    "-eval, eval",
    "-evalsha, evalsha",
    "-setrange -hstrlen, 'SETRANGE, HSTRLEN'",
    "-unlink, UNLINK",
    "-time -pexpireat, neither TIME nor PEXPIREAT"
  })
  void buildNamesTheCommandsThatItLacks(String rules, String named) {
    RedisServer redis = site.redis();
    String uri = restricted(redis, rules);

    assertThatThrownBy(() -> site.node(uri))
        .isInstanceOf(StoreException.class)
        .hasMessageContainingAll("Redis refused", named);
    assertThat((List<?>) redis.command("KEYS", SHARD + "+*")).isEmpty();
  }

  @Test
  void aRefusalThatShowsOnlyLaterIsAnOutageUntilItIsMended() {
    RedisServer redis = site.redis();
    Link link = site.add(Link.to(redis));
    restricted(redis, "-rename");
    link.cut();
    TieredCacheManager node = site.node(link.redisUri().replace("//", "//shop:secret@"));

    link.restore();
    eventually(() -> assertThat(node.health().problems().toString()).contains("RENAME"));

    restricted(redis, "+rename");
    awaitService(node);
  }

  @Test
  void aRefusedSweepShowsInHealthUntilItWorks() {
    RedisServer redis = site.redis();
    TieredCacheManager node = site.node(restricted(redis, "-scan"));
    TieredCache<Integer, String> rows = rows(node);
    putAll(rows, keys(0, 10), "cleared");
    rows.clear();

    eventually(() -> assertThat(node.health().isDegraded(Part.REDIS_MEMORY)).isTrue());
    assertThat(node.health().problems()).singleElement().asString().contains("sweep", "scan");

    restricted(redis, "+scan");
    awaitService(node);
    assertThat(redis.command("DBSIZE")).isEqualTo(1L);
  }
}
