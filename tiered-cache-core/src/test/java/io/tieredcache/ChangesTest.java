package io.tieredcache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.testkit.RedisServer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A change that has been made, or refused, leaves no older value behind. */
class ChangesTest {
  private static final String TOO_LARGE = "x".repeat(9 << 20);

  @RegisterExtension final Nodes nodes = new Nodes();

  private final Database<Integer, String> database = new Database<>();
  private final FakeTime time = new FakeTime();

  private static CacheBuilder<Integer, String> rows(TieredCacheManager node) {
    return node.cache("rows", Integer.class, String.class);
  }

  @Test
  void computingNullEndsTheBackupAndOtherNodesCopies() {
    TieredCache<Integer, String> cache = rows(nodes.start()).build(database);
    TieredCache<Integer, String> other = rows(nodes.start()).build(database);
    cache.putAll(Map.of(1, "expired", 2, "evicted"));
    cache.expire(1);
    nodes.sync();
    assertThat(other.get(2)).isEqualTo("evicted");
    RedisServer.shared().command("DEL", nodes.recordKey("rows", 2));

    cache.compute(1, (id, none) -> null);
    cache.async().compute(2, (id, none) -> null).join();

    nodes.sync();
    assertThat(cache.get(1)).isNull();
    assertThat(other.get(2)).isNull();
  }

  @Test
  void asynchronousChangesOfAKeyApplyInTheOrderOfTheirCalls() {
    TieredCache<Integer, String> cache = rows(nodes.start()).build();
    TieredCache<Integer, String> other = rows(nodes.start()).build();
    AsyncTieredCache<Integer, String> async = cache.async();
    Map<Integer, String> many = new LinkedHashMap<>();
    IntStream.rangeClosed(-5_000, 0).forEach(id -> many.put(id, "first"));
    List<Function<Integer, CompletableFuture<?>>> firsts =
        List.of(
            id -> async.put(id, "first".repeat(100_000)),
            id -> async.putAll(many),
            id -> async.invalidateAll(many.keySet()),
            id -> async.compute(id, (key, value) -> "first"),
            id -> async.clear());

    for (Function<Integer, CompletableFuture<?>> first : firsts) {
      Map<String, Runnable> seconds =
          Map.of(
              "async", () -> async.put(0, "async").join(),
              "blocking", () -> cache.put(0, "blocking"),
              "computed", () -> async.compute(0, (key, value) -> "computed").join(),
              "none", () -> async.invalidate(0).join(),
              "cleared", () -> cache.clear());
      seconds.forEach(
          (expected, second) -> {
            CompletableFuture<?> earlier = first.apply(0);
            second.run();
            earlier.join();
            nodes.sync();
            String wanted = expected.equals("none") || expected.equals("cleared") ? null : expected;
            assertThat(Arrays.asList(cache.getIfPresent(0), other.getIfPresent(0)))
                .as("after change %d", firsts.indexOf(first))
                .containsOnly(wanted);
          });
    }
  }

  @Test
  void aChangeRefusedForWantOfRoomInTheLineOutlivesNoneBeforeIt() {
    TieredCache<Integer, String> cache = rows(nodes.start(time)).build();
    CompletableFuture<String> open = new CompletableFuture<>();
    cache.async().compute(1, (id, none) -> open.join());
    for (int i = 0; i < 100_000; i++) {
      cache.async().put(1, "earlier");
    }

    assertThatThrownBy(() -> Style.join(cache.async().put(1, "refused")))
        .isInstanceOf(StoreException.class);
    open.complete("first");
    cache.put(2, "later");

    assertThat(cache.getAllPresent(List.of(1, 2))).isEqualTo(Map.of(2, "later"));
  }

  @ParameterizedTest
  @EnumSource
  void aRefusedPutInvalidatesItsKey(Style style) {
    TieredCache<Integer, String> cache = rows(nodes.start()).build();
    TieredCache<Integer, String> other = rows(nodes.start()).build();
    cache.put(1, "old");
    nodes.sync();
    assertThat(other.get(1)).isEqualTo("old");

    assertThatThrownBy(() -> style.put(cache, 1, TOO_LARGE))
        .isInstanceOf(IllegalArgumentException.class);

    assertThat(cache.get(1)).isNull();
    nodes.sync();
    assertThat(other.get(1)).isNull();
  }

  @Test
  void refusedBulkAndAtomicChangesInvalidateEveryKeyThatTheyName() {
    TieredCache<Integer, String> cache = rows(nodes.start()).build();
    List<Integer> keys = IntStream.range(0, 7).boxed().toList();
    keys.forEach(id -> cache.put(id, "old"));

    assertThatThrownBy(() -> cache.putAll(Map.of(0, "new", 1, TOO_LARGE)))
        .isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(() -> cache.invalidateAll(Arrays.asList(2, null, 3)))
        .isInstanceOf(NullPointerException.class);
    assertThatThrownBy(() -> cache.compute(4, (id, old) -> TOO_LARGE))
        .isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(() -> Style.join(cache.async().replace(5, "old", TOO_LARGE)))
        .isInstanceOf(IllegalArgumentException.class);

    assertThat(cache.getAllPresent(keys)).containsOnlyKeys(6);
  }
}
