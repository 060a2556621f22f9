package io.tieredcache;

import static io.tieredcache.Nodes.PATIENCE;
import static io.tieredcache.Nodes.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.Lookup.Source;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.LockAccess;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.testkit.RedisServer;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Pins what Redis holds, as docs/formats.md gives it: what a node writes, and what it reads. */
class StoredFormatTest {
  private static final HexFormat HEX = HexFormat.of();
  private static final String EPOCH = "0e0e0e0e0e0e";
  private static final String TERM = "070707070707";
  private static final String PAST = "00e8d4a51000"; // 2001
  private static final String FUTURE = "09184e72a000"; // 2286
  private static final String TEA = "b7a01d79 6e75ae00 01 746561";
  private static final String NOT_FOUND = "6db396dd 6e75ae00 02";
  private static final String ANY_48 = "\\p{XDigit}{12}";
  private static final String ANY_64 = "\\p{XDigit}{16}";

  /** Guava's form of a filter of the key 1. */
  private static final String FILTER = "01 07 00000001 000000001fc00000";

  private static RedisServer redis;

  private TieredCacheManager node;

  @BeforeAll
  static void startServer() {
    redis = RedisServer.start();
  }

  @AfterAll
  static void stopServer() {
    redis.close();
  }

  @AfterEach
  void reset() {
    node.close();
    redis.command("FLUSHALL");
  }

  private CacheBuilder<Long, String> startNode() {
    node = TieredCacheManager.builder("shop").redis(redis.uri()).redisTimeout(PATIENCE).build();
    return node.cache("products", Long.class, String.class).jitter(Jitter.none());
  }

  /** Writes a shard that has no changes yet. */
  private static void writeShard() {
    setField("head", "01" + EPOCH + TERM + "000000000000 000000000001 00000000 00000000");
    setField("primary", hex(redis.info("master_replid")));
    setField("term", PAST + "000000000000 000000000000");
    setField("checkpointAt", PAST);
    setField("sweepAt", FUTURE);
  }

  @Test
  void writesRecords() {
    writeShard();
    var cache = startNode().build();
    cache.put(1L, "tea");
    cache.get(2L, key -> null);

    String value = record("products:1");
    assertThat(value).matches(joined("01", EPOCH, ANY_48, ANY_48, "00", TEA));
    assertThat(number(value, 7)).isBetween(now() - PATIENCE.toMillis(), now());
    assertThat(number(value, 13) - number(value, 7)).isEqualTo(600_000);
    assertThat(record("products:2")).matches(joined("01", EPOCH, ANY_48, ANY_48, "00", NOT_FOUND));
    // A backup has a TTL, so that a volatile eviction policy can reclaim it.
    assertThat((Long) redis.command("TTL", "tc:{shop}:products:1")).isGreaterThan(3_000_000_000L);
    assertThat((Long) redis.command("TTL", "tc:{shop}:products:2")).isBetween(1L, 60L);
  }

  @Test
  void writesLeasesIntoRecords() {
    writeShard();
    var cache = startNode().build();
    cache.put(1L, "tea");
    cache.expire(1L);

    assertThat(cache.get(1L, key -> record("products:1")))
        .matches(joined("01", EPOCH, ANY_48, ANY_48, "01", ANY_48, ANY_48, TEA));
    assertThat(cache.get(2L, key -> record("products:2")))
        .matches(joined("01", EPOCH, "000000000000 000000000000 01", ANY_48, ANY_48));
  }

  @Test
  void readsRecords() {
    writeShard();
    setRecord("products:1", "01" + EPOCH + PAST + FUTURE + "00" + TEA);
    setRecord("products:2", "01" + EPOCH + PAST + FUTURE + "01 0000000000aa" + PAST + TEA);
    setRecord("products:3", "01" + EPOCH + PAST + FUTURE + "00" + NOT_FOUND);
    setRecord("products:4", "01" + EPOCH + PAST + PAST + "00" + TEA);
    setRecord("products:5", "01 0d0d0d0d0d0d" + PAST + FUTURE + "00" + TEA);
    var cache = startNode().build();

    assertThat(cache.getAll(List.of(1L, 2L, 4L, 5L))).isEqualTo(Map.of(1L, "tea", 2L, "tea"));
    assertThat(cache.lookup(3L).source()).isEqualTo(Source.L2);
    Loader<Long, String> failing =
        key -> {
          throw new SQLException("down");
        };
    assertThat(cache.get(4L, failing)).isEqualTo("tea");
  }

  @Test
  void writesTheShardAndItsLog() {
    var cache = startNode().build();
    assertThat(field("head"))
        .matches(joined("01", ANY_48, ANY_48, "000000000000 000000000001 00000000 00000000"));
    assertThat(field("primary")).isEqualTo(hex(redis.info("master_replid")));
    assertThat(field("term")).matches(joined(ANY_48, "000000000000 000000000000"));

    cache.put(1L, "tea");
    cache.invalidateAll(List.of(2L, 3L));
    LockAccess.of(cache).lockAsync(List.of(4L), 0xaa, Duration.ofHours(1)).join();
    cache.clear();

    assertThat(field("l\0\0\0\0\0\1")).matches(joined(ANY_48, "f9", hex("tc:{shop}:products:1")));
    assertThat(field("l\0\0\0\0\0\2"))
        .matches(
            joined(ANY_48, "f8", hex("tc:{shop}:products:2"), "f8", hex("tc:{shop}:products:3")));
    assertThat(field("l\0\0\0\0\0\3")).matches(joined(ANY_48, "fd", hex("tc:{shop}:products:4")));
    assertThat(field("l\0\0\0\0\0\4")).matches(joined(ANY_48, "f8", hex("tc:{shop}:products")));
    assertThat(field("ktc:{shop}:products:4")).matches(joined("0000000000aa", ANY_48));
    assertThat(field("gtc:{shop}:products")).matches(ANY_48);
    assertThat(field("head")).endsWith(joined("000000000004 000000000001 0000017f 00000001"));
  }

  @Test
  void readsTheShardAndItsLog() {
    writeShard();
    setField("gtc:{shop}:products", "0d0d0d0d0d0d");
    for (int key = 1; key <= 2; key++) {
      setRecord("products:" + key, "01 0d0d0d0d0d0d" + PAST + FUTURE + "00" + TEA);
    }
    var cache = startNode().build();
    assertThat(cache.getAll(List.of(1L, 2L))).hasSize(2);

    setField("l\0\0\0\0\0\1", "0000000000aa f8" + hex("tc:{shop}:products:1"));
    setField("ktc:{shop}:products:3", "0000000000aa" + FUTURE);
    setField("head", "01" + EPOCH + TERM + "000000000001 000000000001 0000005b 00000001");
    node.sync();

    assertThat(cache.lookup(1L).source()).isEqualTo(Source.L2);
    assertThat(cache.lookup(2L).source()).isEqualTo(Source.L1);
    assertThat(
            CacheAccess.of(cache).fill(3L, "tea", ManagerAccess.of(node).fence(), Set.of()).join())
        .as("a fill of the locked key")
        .isFalse();
  }

  @Test
  void leavesAShardOfAnotherVersionAlone() {
    setField("head", "02");
    var cache = startNode().build(key -> "loaded");

    assertThat(cache.get(1L)).isEqualTo("loaded");
    assertThatThrownBy(() -> cache.invalidate(1L)).hasMessageContaining("format");
    assertThat(field("head")).isEqualTo("02");
    assertThat(redis.command("DBSIZE")).isEqualTo(1L);
  }

  @Test
  void writesTheBloomShelf() {
    writeShard();
    startNode().bloomGuard(BloomGuard.of(2, () -> Stream.of(1L))).build(key -> "tea");
    eventually(
        () ->
            assertThat(redis.command("EXISTS", "tc:{shop}:%23internal:index:0:products"))
                .isEqualTo(1L));

    String header = joined("01", EPOCH, ANY_48, ANY_48, "00 \\p{XDigit}{8} f857339a 01");
    String chunk = record("%23internal:chunk:0:products");
    assertThat(chunk).matches(joined(header, ANY_64, FILTER));
    String copyId = chunk.substring(2 * 29, 2 * 37);
    assertThat(record("%23internal:index:0:products"))
        .matches(
            joined(header, copyId, ANY_64, ANY_64, "0000000000000002 0000000000000001 00000001")
                + joined("0000", TERM, "0000000000000000"));
  }

  @Test
  void readsTheBloomShelf() {
    writeShard();
    String header = "01" + EPOCH + "%012x".formatted(now()) + FUTURE + "00";
    setRecord(
        "%23internal:chunk:0:products", header + "fcacda24 f857339a 01 00000000000000c0" + FILTER);
    setRecord(
        "%23internal:index:0:products",
        joined(header, "f3d1760a f857339a 01 00000000000000c0 000000000000005e 0000000000000000")
            + joined("0000000000000002 0000000000000001 00000001 0000", TERM, "0000000000000000"));
    var cache = startNode().bloomGuard(BloomGuard.of(2, () -> Stream.of(2L))).build(key -> "tea");

    eventually(() -> assertThat(node.health().problems()).isEmpty());
    assertThat(cache.get(1L)).isEqualTo("tea");
    assertThat(cache.lookup(2L).source()).isEqualTo(Source.GUARD);
  }

  private static long now() {
    return System.currentTimeMillis();
  }

  private static String joined(String... parts) {
    return String.join("", parts).replace(" ", "");
  }

  private static String hex(String text) {
    return HEX.formatHex(text.getBytes(UTF_8));
  }

  private static long number(String hex, int offset) {
    return HexFormat.fromHexDigitsToLong(hex, 2 * offset, 2 * offset + 12);
  }

  private static String record(String name) {
    return HEX.formatHex((byte[]) send(hex("GET"), hex("tc:{shop}:" + name)));
  }

  private static String field(String name) {
    return HEX.formatHex((byte[]) send(hex("HGET"), hex("tc:{shop}"), hex(name)));
  }

  private static void setRecord(String name, String bytes) {
    send(hex("SET"), hex("tc:{shop}:" + name), bytes);
  }

  private static void setField(String name, String bytes) {
    send(hex("HSET"), hex("tc:{shop}"), hex(name), bytes);
  }

  @CanIgnoreReturnValue
  private static Object send(String... words) {
    return redis.binaryCommand(
        Stream.of(words).map(word -> HEX.parseHex(joined(word))).toArray(byte[][]::new));
  }
}
