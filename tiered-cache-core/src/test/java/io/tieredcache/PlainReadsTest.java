package io.tieredcache;

import static io.tieredcache.Site.SHARD;
import static io.tieredcache.Site.keys;
import static io.tieredcache.Site.putAll;
import static io.tieredcache.Site.rows;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.adapter.LockAccess;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Reads run no script, and still return only what counts. The node never polls by itself. */
class PlainReadsTest {
  @AutoClose private final Site site = new Site();
  private final RedisServer redis = site.redis();

  private TieredCacheManager node() {
    TieredCacheManager node =
        site.add(Site.builder().redis(redis.uri()).timekeeper(new FakeTime()).build());
    keys(0, 20).forEach(unused -> node.sync()); // One quick round trip tells the server's time.
    return node;
  }

  private byte[] dump(String key) {
    return (byte[]) redis.binaryCommand("DUMP".getBytes(UTF_8), key.getBytes(UTF_8));
  }

  private void restore(String key, byte[] dumped) {
    redis.command("DEL", key);
    redis.binaryCommand("RESTORE".getBytes(UTF_8), key.getBytes(UTF_8), new byte[] {'0'}, dumped);
  }

  /** The sweep runs a script once a second, whatever the node does. */
  private long scripts() {
    return Pattern.compile("cmdstat_eval(?:sha)?:calls=(\\d+)")
        .matcher((String) redis.command("INFO", "commandstats"))
        .results()
        .mapToLong(found -> Long.parseLong(found.group(1)))
        .sum();
  }

  @Test
  void aHitOrAMissRunsNoScriptAndALoadOnlyThatOfItsFill() {
    TieredCache<Integer, String> rows = rows(node());
    putAll(rows, keys(0, 100), "stored");
    redis.command("CONFIG", "RESETSTAT");

    keys(0, 100).forEach(key -> assertThat(rows.get(key, unused -> "loaded")).isEqualTo("stored"));
    keys(100, 200).forEach(key -> assertThat(rows.get(key)).isNull());
    assertThat(scripts()).isLessThan(50);

    keys(100, 200)
        .forEach(key -> assertThat(rows.get(key, unused -> "loaded")).isEqualTo("loaded"));
    assertThat(scripts()).isBetween(100L, 150L);
    assertThat(rows.getAllPresent(keys(0, 200))).hasSize(200);
  }

  @Test
  void aRecordOfAClearedGenerationIsLoadedAgain() {
    TieredCache<Integer, String> rows = rows(node());
    rows.put(1, "old");

    rows(site.node(redis.uri())).clear();

    assertThat(rows.get(2, key -> "leased")).isEqualTo("leased");
    assertThat(rows.get(1, key -> "loaded")).isEqualTo("loaded");
    assertThat(rows.getAllPresent(keys(1, 3))).hasSize(2);
  }

  @Test
  void aLockThatTheNodeHasNotSeenStillRefusesTheLease() {
    TieredCache<Integer, String> rows = rows(node());
    rows.put(2, "teaches the generation");
    LockAccess.of(rows(site.node(redis.uri())))
        .lockAsync(List.of(1), 7, Duration.ofMinutes(1))
        .join();

    assertThat(rows.get(1, key -> "uncommitted")).isEqualTo("uncommitted");

    assertThat(redis.command("EXISTS", SHARD + ":rows:1")).isEqualTo(0L);
  }

  /** As behind a proxy that answers {@code CLIENT ID} itself, and hides a failover. */
  @Test
  void aServerThatLacksAChangeWhichTheNodeKnowsServesNothing() {
    TieredCache<Integer, String> rows = rows(node());
    rows.put(1, "replaced");
    byte[] shard = dump(SHARD);
    byte[] record = dump(SHARD + ":rows:1");
    rows.put(1, "lost");

    restore(SHARD, shard);
    restore(SHARD + ":rows:1", record);

    assertThat(rows.get(1)).isNull();
  }
}
