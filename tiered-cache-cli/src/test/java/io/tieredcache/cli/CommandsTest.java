package io.tieredcache.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.testkit.RedisCluster;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The commands, beside a running node. */
class CommandsTest {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final RedisServer redis = RedisServer.shared();
  private final String namespace = "cli-" + UUID.randomUUID();
  @AutoClose private final TieredCacheManager node = start(redis.uri());
  private final TieredCache<Long, Integer> prices = pricesOf(node);

  private TieredCacheManager start(String uri) {
    return TieredCacheManager.builder(namespace)
        .redis(uri)
        .redisTimeout(PATIENCE)
        .nodeName("shop-1")
        .build();
  }

  private static TieredCache<Long, Integer> pricesOf(TieredCacheManager manager) {
    return manager
        .cache("prices", Long.class, Integer.class)
        .tags((id, price) -> id == 7 ? List.of("brand:7") : List.of())
        .build();
  }

  private Run run(String command) {
    return Run.of(command + " -n " + namespace + " --redis " + redis.uri());
  }

  @Test
  void statusListsNodesAndCaches() throws IOException {
    prices.putAll(Map.of(1L, 10, 2L, 20));
    await().atMost(PATIENCE).until(() -> run("status").out().contains("shop-1"));

    JsonNode status = run("--json status").json();

    assertThat(status.at("/nodes/0/name").asText()).isEqualTo("shop-1");
    assertThat(status.at("/nodes/0/lagMillis").isNumber()).isTrue();
    assertThat(status.at("/caches/0/fresh").asInt()).isEqualTo(2);
    assertThat(status.at("/memory/serverUsedBytes").asLong()).isPositive();
  }

  @Test
  void inspectShowsAValueOnlyOnRequest() throws IOException {
    prices.put(42L, 987_654_321);

    assertThat(run("inspect prices 42").out()).contains("fresh", "put").doesNotContain("987654321");
    assertThat(run("inspect prices 42 --json").json().at("/l2").has("value")).isFalse();
    assertThat(run("inspect prices 42 --values").out()).contains("Value    \"987654321\"");
    assertThat(run("inspect prizes 42").err()).contains("No live node reports a cache \"prizes\"");
  }

  @Test
  void keysAndValuesCannotControlTheTerminal() {
    node.cache("notes", String.class, String.class).build().put("@\u001b[2J", "a\u009b\nb");

    Run run = run("inspect --values notes @\u001b[2J");

    assertThat(run.out()).contains("fresh", "a?\\nb").doesNotContain("\u001b");
  }

  @Test
  void evictReachesL1ForAKeyATagAndACache() {
    List<Long> ids = List.of(1L, 2L, 3L, 7L);
    ids.forEach(id -> prices.put(id, 10));

    assertThat(run("evict prices 1 2").code()).isZero();
    node.sync();
    assertThat(prices.getAllPresent(ids)).containsOnlyKeys(3L, 7L);
    assertThat(node.inspector().key(prices, 1L).history().get(0).node()).startsWith("cli:");

    assertThat(run("evict --tag brand:7").code()).isZero();
    node.sync();
    assertThat(prices.getAllPresent(ids)).containsOnlyKeys(3L);

    assertThat(run("evict prices --all").out()).contains("all of cache \"prices\" through Redis.");
    node.sync();
    assertThat(prices.getAllPresent(ids)).isEmpty();
  }

  @Test
  void aPlainIdFindsTheKeyOfAnUntypedCache() {
    TieredCache<Object, String> untyped = node.cache("spring", Object.class, String.class).build();
    untyped.put(42L, "tea");
    assertThat(run("inspect spring 42").out()).contains("Long(42)", "fresh");

    run("evict spring 42");

    node.sync();
    assertThat(untyped.getIfPresent(42L)).isNull();
  }

  @Test
  void watchPrintsPastAndNewChangesOfOneKey() {
    prices.put(1L, 10);
    prices.put(2L, 20);
    var watch = CompletableFuture.supplyAsync(() -> run("watch prices 1 --last 100 --count 3"));
    prices.invalidate(1L);
    prices.clear();

    assertThat(watch).succeedsWithin(PATIENCE);
    assertThat(watch.join().out().lines().map(line -> line.replaceAll(".*Z  | by .*", "")))
        .containsExactly(
            "#1 put \"prices\" \"1\"", "#3 invalidate \"prices\" \"1\"", "#4 clear \"prices\"");
  }

  @Test
  void onlyEvictWritesAndNothingCreatesANamespace() {
    try (RedisServer own = RedisServer.start()) {
      try (TieredCacheManager closed = start(own.uri())) {
        pricesOf(closed).put(1L, 10);
      }
      String servers = " --redis " + own.uri() + " -n ";
      await().atMost(PATIENCE).until(() -> own.info("connected_clients").equals("1"));
      String writes = own.info("rdb_changes_since_last_save");

      for (String command :
          List.of("status", "inspect prices 1 --values", "watch --last 1 --count 1")) {
        assertThat(Run.of(command + servers + namespace).code()).isZero();
      }
      for (String command : List.of("status", "inspect prices 1", "watch", "evict prices 1")) {
        assertThat(Run.of(command + servers + "misspelt").code()).isEqualTo(ExitCode.NO_NAMESPACE);
      }
      assertThat(own.info("rdb_changes_since_last_save")).isEqualTo(writes);

      assertThat(Run.of("doctor" + servers + "misspelt").code()).isZero();
      assertThat(own.command("DBSIZE")).isEqualTo(2L);
    }
  }

  @Test
  void oneAddressOfAClusterIsEnough() throws IOException {
    try (RedisCluster cluster = RedisCluster.start();
        TieredCacheManager clustered = start(cluster.uris().get(0))) {
      TieredCache<Long, Integer> cache = pricesOf(clustered);
      List<Long> ids = LongStream.range(10, 60).boxed().toList();
      cache.putAll(ids.stream().collect(Collectors.toMap(Function.identity(), id -> 1)));
      String servers = " -n " + namespace + " --redis " + cluster.uris().get(1);

      assertThat(Run.of("status --json" + servers).json().at("/caches/0/fresh").asInt())
          .isEqualTo(50);
      assertThat(Run.of("doctor" + servers).out()).contains("OK       Redis permissions");
      assertThat(Run.of("evict prices --all" + servers).code()).isZero();

      clustered.sync();
      assertThat(cache.getAllPresent(ids)).isEmpty();
    }
  }

  @Test
  void theManualsCommandsRun() throws IOException {
    prices.put(42L, 10);
    List<String> commands =
        Files.readString(Path.of("../docs/cli.md"))
            .lines()
            .filter(line -> line.startsWith("$ tiered-cache ") && !line.contains(" watch"))
            .map(line -> line.substring("$ tiered-cache ".length()))
            .toList();

    assertThat(commands)
        .hasSizeGreaterThan(4)
        .allSatisfy(line -> assertThat(run(line).code()).isZero());
  }
}
