package io.tieredcache;

import static io.tieredcache.Nodes.PATIENCE;
import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Nodes.inBackground;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.Database.Gate;
import io.tieredcache.Lookup.Source;
import io.tieredcache.spi.ValueCodec;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLongArray;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The promises between nodes that share a Redis and have no bus. Node A also hears no messages. */
class PromisesTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final Database<Long, String> database = new Database<>();
  private TieredCacheManager nodeA;
  private TieredCacheManager nodeB;

  @BeforeEach
  void start() {
    nodeA = nodes.startWithoutChannels(builder -> {});
    nodeB = nodes.start();
    database.set(1L, "old");
  }

  private static CacheBuilder<Long, String> on(TieredCacheManager node) {
    return node.cache("c", Long.class, String.class);
  }

  /** Holds a value that Redis has returned, on its way into L1. */
  private static ValueCodec<String> decodingThrough(Database<Long, String> turnstile) {
    return new ValueCodec<>() {
      @Override
      public byte[] encode(String value) {
        return value.getBytes(UTF_8);
      }

      @Override
      public String decode(byte[] bytes, int offset, int length) throws Exception {
        turnstile.load(0L);
        return new String(bytes, offset, length, UTF_8);
      }

      @Override
      public String format() {
        return "text/1";
      }
    };
  }

  @ParameterizedTest
  @CsvSource({"true, put", "true, invalidate", "true, clear", "false, put", "false, clear"})
  void aValueReadFromRedisBeforeAChangeNeverEntersL1(boolean onSameNode, String change) {
    Database<Long, String> turnstile = new Database<>();
    var a = on(nodeA).codec(decodingThrough(turnstile)).build();
    var b = on(nodeB).build();
    b.put(1L, "old");
    nodeA.sync();
    Gate gate = turnstile.holdNextQuery();
    var early = inBackground(() -> a.get(1L));
    gate.awaitQuery();

    var writer = onSameNode ? a : b;
    switch (change) {
      case "put" -> writer.put(1L, "new");
      case "invalidate" -> writer.invalidate(1L);
      default -> writer.clear();
    }
    if (!onSameNode) {
      nodeA.sync();
    }
    gate.open();

    assertThat(early.join()).isEqualTo("old");
    assertThat(a.get(1L)).isEqualTo(change.equals("put") ? "new" : null);
  }

  @ParameterizedTest
  @EnumSource(Style.class)
  void aLoadIsFencedByAChangeThatItsNodeHasNotHeardOf(Style style) {
    var a = style.build(on(nodeA), database);
    var b = style.build(on(nodeB), database);
    Gate gate = database.holdNextQuery();
    var early = inBackground(() -> style.get(a, 1L));
    gate.awaitQuery();

    style.invalidate(b, 1L);
    gate.open();

    assertThat(early.join()).isEqualTo("old");
    assertThat(style.getIfPresent(a, 1L)).isNull();
    assertThat(style.getIfPresent(b, 1L)).isNull();
  }

  @Test
  void aLoadWhoseLeaseWasEvictedIsNotStoredOverItsSuccessor() {
    var a = on(nodeA).build(database);
    var b = on(nodeB).build(database);
    Gate gate = database.holdNextQuery();
    var early = inBackground(() -> a.get(1L));
    gate.awaitQuery();

    RedisServer.shared().command("DEL", nodes.recordKey("c", 1));
    database.set(1L, "new");
    assertThat(b.get(1L)).isEqualTo("new");
    gate.open();

    assertThat(early.join()).isEqualTo("old");
    assertThat(a.get(1L)).isEqualTo("new");
  }

  @Test
  void theLogAloneCarriesAChangeWhoseWriterIsGone() {
    var a = on(nodeA).build();
    a.put(1L, "old");

    on(nodeB).build().put(1L, "new");
    nodeB.close();

    eventually(() -> assertThat(a.get(1L)).isEqualTo("new"));
    eventually(() -> assertThat(nodeA.stats().repairs()).isOne());
  }

  @Test
  void afterSyncANodeSeesEachKindOfChange() {
    var a = on(nodeA).build();
    var b = on(nodeB).build();
    a.putAll(Map.of(1L, "old", 2L, "old", 3L, "old", 4L, "untouched"));
    a.get(5L, key -> null);

    b.putAll(Map.of(1L, "new", 5L, "created"));
    b.invalidate(2L);
    b.expire(3L);
    nodeA.sync();

    assertThat(a.lookup(4L).source()).isEqualTo(Source.L1);
    assertThat(a.getAll(List.of(1L, 2L, 3L, 5L))).isEqualTo(Map.of(1L, "new", 5L, "created"));
    b.clear();
    nodeA.syncAsync().join();
    assertThat(a.getAll(List.of(1L, 4L, 5L))).isEmpty();
  }

  @Test
  void syncThrowsWhenItCannotTell() {
    try (Link link = Link.to(RedisServer.shared())) {
      TieredCacheManager node = nodes.start(builder -> builder.redis(link.redisUri()));
      node.sync();
      link.cut();

      assertThatThrownBy(node::sync).isInstanceOf(StoreException.class);
    }
  }

  @Test
  void awkwardNamesAndKeysSurviveTheLog() {
    String name = "a:b {c}+%20é";
    var a = nodeA.cache(name, String.class, String.class).build();
    var b = nodeB.cache(name, String.class, String.class).build();
    List<String> keys = List.of("", ":", "a:b", "\0", "ÿ😀", "\ud800", "+%", "k".repeat(4_096));
    keys.forEach(key -> a.put(key, "old"));
    a.put("untouched", "old");

    b.invalidateAll(keys);
    nodeA.sync();

    assertThat(a.getAll(keys)).isEmpty();
    assertThat(a.lookup("untouched").source()).isEqualTo(Source.L1);
  }

  @ParameterizedTest
  @EnumSource(Style.class)
  void anotherNodeWaitsForTheLoadInsteadOfRepeatingIt(Style style) {
    var a = style.build(on(nodeA), database);
    var b = style.build(on(nodeB), database);
    Gate gate = database.holdNextQuery();
    var first = inBackground(() -> style.get(a, 1L));
    gate.awaitQuery();

    var second = inBackground(() -> style.get(b, 1L));
    awaitPolling(nodeB);
    gate.open();

    assertThat(List.of(first.join(), second.join())).containsOnly("old");
    assertThat(database.queries()).hasSize(1);
  }

  @Test
  void aWaitingNodeTakesOverFromAFailedLoad() {
    var a = on(nodeA).build(database);
    var b = on(nodeB).build(database);
    database.failWith(new SQLException("down"));
    Gate gate = database.holdNextQuery();
    var first = inBackground(() -> a.get(1L));
    gate.awaitQuery();
    database.failWith(null);

    var second = inBackground(() -> b.get(1L));
    awaitPolling(nodeB);
    gate.open();

    assertThatThrownBy(first::join).hasCauseInstanceOf(LoadException.class);
    assertThat(second.join()).isEqualTo("old");
  }

  @Test
  void aStuckLoaderHoldsUpNobodyWhoWantsAnotherKeyOfItsCall() {
    Database<Long, String> slow = new Database<>();
    var a = on(nodeA).build(database);
    var b = on(nodeB).buildBulk(slow);
    Gate first = database.holdNextQuery();
    inBackground(() -> a.get(1L));
    first.awaitQuery();
    Gate second = slow.holdNextQuery();
    var bulk = inBackground(() -> b.getAll(List.of(1L, 2L)));
    second.awaitQuery();

    var joiner = b.async().get(1L);
    first.open();

    assertThat(joiner).succeedsWithin(PATIENCE).isEqualTo("old");
    second.open();
    assertThat(bulk.join()).containsOnlyKeys(1L);
  }

  @Test
  void allNodesServeTheBackupWhileOneRefreshes() {
    var a = on(nodeA).build(database);
    var b = on(nodeB).build(database);
    a.put(1L, "backup");
    a.expire(1L);
    nodes.sync();
    Gate gate = database.holdNextQuery();
    assertThat(a.get(1L)).isEqualTo("backup");
    gate.awaitQuery();

    long requests = nodeB.stats().redisRequests();
    eventually(
        () -> {
          assertThat(List.of(a.get(1L), b.get(1L))).containsOnly("backup");
          assertThat(nodeB.stats().redisRequests()).isGreaterThan(requests + 4);
        });
    gate.open();

    eventually(() -> assertThat(List.of(a.get(1L), b.get(1L))).containsOnly("old"));
    assertThat(database.queries()).hasSize(1);
  }

  @Test
  void aRowThatVanishedLeavesNoBackupOnAnyNode() {
    var a = on(nodeA).nullTimeToLive(Duration.ZERO).build(database);
    var b = on(nodeB).nullTimeToLive(Duration.ZERO).build();
    a.put(2L, "deleted since");
    a.expire(2L);
    nodes.sync();
    Loader<Long, String> failing =
        key -> {
          throw new SQLException("down");
        };
    assertThat(b.get(2L, failing)).isEqualTo("deleted since");

    eventually(() -> assertThat(a.get(2L)).isNull());
    nodeB.sync();

    assertThatThrownBy(() -> b.get(2L, failing)).isInstanceOf(LoadException.class);
  }

  @Test
  void underContentionNoReadIsOlderThanPromised() {
    int keys = 3;
    AtomicLongArray committed = new AtomicLongArray(keys);
    AtomicLongArray acknowledged = new AtomicLongArray(keys);
    List<CompletableFuture<Void>> workers = new ArrayList<>();
    for (TieredCacheManager node : List.of(nodeA, nodeB)) {
      var cache = node.cache("versions", Integer.class, Long.class).build(committed::get);
      for (Style style : Style.values()) {
        Random random = new Random(workers.size());
        workers.add(
            inBackground(
                () -> {
                  for (int i = 0; i < 300; i++) {
                    int key = random.nextInt(keys);
                    long atLeast;
                    if (random.nextInt(3) == 0) {
                      atLeast = committed.incrementAndGet(key);
                      style.invalidate(cache, key);
                      acknowledged.accumulateAndGet(key, atLeast, Math::max);
                    } else {
                      atLeast = acknowledged.get(key);
                      node.sync();
                    }
                    assertThat(style.get(cache, key)).isGreaterThanOrEqualTo(atLeast);
                  }
                  return null;
                }));
      }
    }

    workers.forEach(CompletableFuture::join);
  }

  private static void awaitPolling(TieredCacheManager node) {
    long requests = node.stats().redisRequests();
    eventually(() -> assertThat(node.stats().redisRequests()).isGreaterThan(requests + 4));
  }
}
