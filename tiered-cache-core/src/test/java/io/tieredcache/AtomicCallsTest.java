package io.tieredcache;

import static io.tieredcache.Nodes.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AtomicCallsTest {
  @RegisterExtension final Nodes nodes = new Nodes();

  private static TieredCache<String, Integer> stock(TieredCacheManager node) {
    return node.cache("stock", String.class, Integer.class).build();
  }

  private List<TieredCache<String, Integer>> onNodes(int count) {
    return Stream.generate(() -> stock(nodes.start())).limit(count).toList();
  }

  private static Integer compute(
      boolean async,
      TieredCache<String, Integer> cache,
      BiFunction<String, Integer, Integer> function) {
    return async ? Style.join(cache.async().compute("a", function)) : cache.compute("a", function);
  }

  /** Runs two callers on each node, and sums what they return. */
  private static int race(
      List<TieredCache<String, Integer>> caches, ToIntFunction<TieredCache<String, Integer>> call) {
    return Stream.concat(caches.stream(), caches.stream())
        .map(cache -> inBackground(() -> call.applyAsInt(cache)))
        .toList()
        .stream()
        .mapToInt(Style::join)
        .sum();
  }

  private static void assertAllRefused(TieredCache<String, Integer> cache, String key, String why) {
    List<ThrowingCallable> calls =
        List.of(
            () -> cache.compute(key, (unused, count) -> 1),
            () -> Style.join(cache.async().compute(key, (unused, count) -> 1)),
            () -> cache.replace(key, 5, 1),
            () -> Style.join(cache.async().replace(key, 5, 1)));
    for (ThrowingCallable call : calls) {
      assertThatExceptionOfType(StoreException.class).isThrownBy(call).withMessageContaining(why);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void fourNodesSellAStockOf1000Exactly(boolean async) {
    List<TieredCache<String, Integer>> caches = onNodes(4);
    caches.get(0).put("a", 1_000);

    int sold =
        race(
            caches,
            cache -> {
              AtomicBoolean took = new AtomicBoolean();
              for (int count = 0; ; count++) {
                compute(async, cache, (key, left) -> takeOne(left, took));
                if (!took.get()) {
                  return count;
                }
              }
            });

    assertThat(sold).isEqualTo(1_000);
    nodes.sync();
    assertThat(caches).allMatch(cache -> cache.get("a") == 0);
  }

  private static int takeOne(int left, AtomicBoolean took) {
    took.set(left > 0);
    return Math.max(0, left - 1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void putIfAbsentAndReplaceHaveOneWinner(boolean async) {
    List<TieredCache<String, Integer>> caches = onNodes(3);
    List<String> keys = IntStream.range(0, 50).mapToObj(i -> "key " + i).toList();

    int created =
        race(
            caches,
            cache ->
                (int)
                    keys.stream()
                        .map(
                            k ->
                                async
                                    ? cache.async().putIfAbsent(k, 1).join()
                                    : cache.putIfAbsent(k, 1))
                        .filter(Objects::isNull)
                        .count());
    int replaced =
        race(
            caches,
            cache ->
                (int)
                    keys.stream()
                        .filter(
                            k ->
                                async
                                    ? cache.async().replace(k, 1, 2).join()
                                    : cache.replace(k, 1, 2))
                        .count());

    assertThat(created).isEqualTo(50);
    assertThat(replaced).isEqualTo(50);
  }

  @Test
  void neverActOnABackupOrAnOldLocalCopy() {
    TieredCache<String, Integer> cache = stock(nodes.start());
    TieredCache<String, Integer> other = stock(nodes.start());
    cache.put("a", 5);
    other.put("a", 6);
    assertThat(cache.replace("a", 5, 0)).isFalse();
    assertThat(cache.putIfAbsent("a", 0)).isEqualTo(6);

    other.expire("a");
    assertThat(cache.replace("a", 6, 0)).isFalse();
    assertThat(cache.compute("a", (key, count) -> count == null ? 100 : count)).isEqualTo(100);
    other.expire("a");
    assertThat(cache.putIfAbsent("a", 7)).isNull();
    assertThat(cache.compute("a", (key, count) -> null)).isNull();
    nodes.sync();
    assertThat(other.get("a")).isNull();
  }

  @Test
  void throwOnAnUnreadableRecord() {
    TieredCache<String, Integer> cache = stock(nodes.start());
    nodes.start().cache("stock", String.class, String.class).build().put("other shape", "five");
    cache.put("corrupt", 5);
    RedisServer.shared().command("APPEND", nodes.recordKey("stock", "corrupt"), "x");

    for (String key : List.of("other shape", "corrupt")) {
      assertAllRefused(cache, key, "corrupt or of another shape");
      assertThatThrownBy(() -> cache.putIfAbsent(key, 1)).isInstanceOf(StoreException.class);
      cache.invalidate(key);
      assertThat(cache.putIfAbsent(key, 1)).isNull();
    }
  }

  @Test
  void throwOnAFullRedisAndLeaveTheValue() {
    try (RedisServer redis = RedisServer.start();
        TieredCacheManager node = nodes.start(builder -> builder.redis(redis.uri()))) {
      TieredCache<String, Integer> cache = stock(node);
      cache.put("a", 5);
      redis.command("CONFIG", "SET", "maxmemory", "1");

      assertAllRefused(cache, "a", "Redis is full");
      assertThatThrownBy(() -> cache.putIfAbsent("b", 1)).hasMessageContaining("Redis is full");

      redis.command("CONFIG", "SET", "maxmemory", "0");
      assertThat(cache.replace("a", 5, 4)).isTrue();
    }
  }

  @Test
  void throwWithoutRedis() {
    try (Link link = Link.to(RedisServer.shared())) {
      TieredCacheManager node =
          nodes.start(b -> b.redis(link.redisUri()).redisTimeout(Duration.ofSeconds(1)));
      TieredCache<String, Integer> cache = stock(node);
      stock(nodes.start()).put("a", 5);
      link.cut();

      assertAllRefused(cache, "a", "was not updated");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void functionThatThrowsChangesNothingAndHoldsNobodyUp(boolean async) {
    TieredCache<String, Integer> cache = stock(nodes.start());
    assertThatThrownBy(() -> compute(async, cache, (key, none) -> none + 1))
        .isInstanceOf(NullPointerException.class);

    List<CompletableFuture<Integer>> line =
        Stream.generate(() -> cache.async().compute("a", (key, n) -> n == null ? 1 : n + 1))
            .limit(200)
            .toList();
    line.get(100).cancel(true);

    assertThat(line.get(199).join()).isEqualTo(200);
  }
}
