package io.tieredcache;

import static io.tieredcache.Nodes.inBackground;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import io.tieredcache.Database.Gate;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BulkCallsTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final Database<Integer, String> database = new Database<>();

  private static CacheBuilder<Integer, String> rows(TieredCacheManager node) {
    return node.cache("rows", Integer.class, String.class);
  }

  private static Map<Integer, String> rowsUpTo(int count) {
    return IntStream.range(0, count).boxed().collect(toMap(identity(), id -> "row " + id));
  }

  private static Map<Integer, String> getAll(
      Style style, TieredCache<Integer, String> cache, List<Integer> keys) {
    return style == Style.BLOCKING || style == Style.BULK
        ? cache.getAll(keys)
        : Style.join(cache.async().getAll(keys));
  }

  @ParameterizedTest
  @EnumSource(names = {"BULK", "ASYNC_BULK"})
  void missingKeysTakeOneQuery(Style style) {
    rowsUpTo(5).forEach(database::set);
    TieredCache<Integer, String> cache = style.build(rows(nodes.start()), database);
    cache.put(1, "in L1");
    rows(nodes.start()).build().put(2, "in Redis");

    for (int call = 0; call < 2; call++) {
      assertThat(getAll(style, cache, List.of(4, 2, 99, 1, 4, 3)))
          .containsExactly(
              Map.entry(4, "row 4"),
              Map.entry(2, "in Redis"),
              Map.entry(1, "in L1"),
              Map.entry(3, "row 3"));
    }
    assertThat(database.queries()).containsExactly(Set.of(3, 4, 99));
  }

  @ParameterizedTest
  @EnumSource
  void overlappingCallsOnSeveralNodesLoadEachKeyOnce(Style style) {
    Map<Integer, String> all = rowsUpTo(400);
    all.forEach(database::set);
    List<TieredCache<Integer, String>> caches =
        Stream.generate(() -> style.build(rows(nodes.start()).maximumConcurrentLoads(2), database))
            .limit(3)
            .toList();
    Random random = new Random(3);

    List<CompletableFuture<Boolean>> calls = new ArrayList<>();
    for (int call = 0; call < 12; call++) {
      List<Integer> shuffled = new ArrayList<>(all.keySet());
      Collections.shuffle(shuffled, random);
      List<Integer> keys = shuffled.subList(0, 250);
      TieredCache<Integer, String> cache = caches.get(call % 3);
      Map<Integer, String> expected = keys.stream().collect(toMap(identity(), all::get));
      calls.add(inBackground(() -> getAll(style, cache, keys).equals(expected)));
    }

    assertThat(calls).allMatch(Style::join);
    assertThat(database.queries().stream().flatMap(Set::stream)).doesNotHaveDuplicates();
  }

  @Test
  void callLoadsItsOwnKeysWhileItWaitsForOthers() {
    rowsUpTo(4).forEach(database::set);
    TieredCache<Integer, String> first = rows(nodes.start()).buildBulk(database);
    TieredCache<Integer, String> second = rows(nodes.start()).buildBulk(database);
    List<Gate> gates = Stream.generate(database::holdNextQuery).limit(2).toList();
    CompletableFuture<Map<Integer, String>> held = first.async().getAll(List.of(1, 2));
    gates.get(0).awaitQuery();
    CompletableFuture<Map<Integer, String>> overlapping = second.async().getAll(List.of(2, 3));

    gates.get(1).awaitQuery();
    gates.forEach(Gate::open);

    assertThat(held.join()).containsOnlyKeys(1, 2);
    assertThat(overlapping.join()).containsOnlyKeys(2, 3);
    assertThat(database.queries()).containsExactly(Set.of(1, 2), Set.of(3));
  }

  @Test
  void badBulkLoaderStoresNothing() {
    TieredCache<Integer, String> cache = rows(nodes.start()).buildBulk(database);
    database.failWith(new IOException("down"));

    assertThatThrownBy(() -> cache.getAll(List.of(1, 2))).hasCauseInstanceOf(IOException.class);
    assertThatThrownBy(() -> cache.getAll(List.of(1, 2), keys -> null))
        .isInstanceOf(LoadException.class)
        .hasMessageContaining("returned null");
    assertThat(cache.getAll(List.of(1), keys -> rowsUpTo(3))).containsOnlyKeys(1);
    assertThat(cache.getAllPresent(List.of(0, 1, 2))).containsOnlyKeys(1);
  }

  @Test
  void neitherCallerNorLoaderCanAlterAKeyInFlight() {
    TieredCache<List<Integer>, String> cache =
        nodes.start().cache("lists", listClass(), String.class).build();
    CompletableFuture<Map<List<Integer>, String>> query = new CompletableFuture<>();
    List<Integer> key = new ArrayList<>(List.of(1));

    CompletableFuture<Map<List<Integer>, String>> read =
        cache.async().getAll(List.of(key), keys -> query);
    key.add(2);
    query.complete(Map.of(List.of(1), "one"));

    assertThat(read.join()).isEqualTo(Map.of(List.of(1), "one"));
    assertThat(cache.get(key, asked -> "was " + asked.remove(0))).isEqualTo("was 1");
    assertThat(cache.getAllPresent(List.of(List.of(1), List.of(2), key)))
        .isEqualTo(Map.of(List.of(1), "one", List.of(1, 2), "was 1"));
  }

  @SuppressWarnings("unchecked")
  private static Class<List<Integer>> listClass() {
    return (Class<List<Integer>>) (Class<?>) List.class;
  }

  @Test
  void oneHundredThousandKeysTravelInShortScripts() {
    Map<Integer, String> all = rowsUpTo(100_000);
    // The slow log keeps only a command's first words, which for a script include its key count.
    try (RedisServer redis =
            RedisServer.start("slowlog-log-slower-than 0", "slowlog-max-len 1000000");
        TieredCacheManager writing = nodes.start(builder -> builder.redis(redis.uri()));
        TieredCacheManager reading = nodes.start(builder -> builder.redis(redis.uri()))) {
      TieredCache<Integer, String> writer = rows(writing).build();
      TieredCache<Integer, String> reader = rows(reading).build();

      writer.putAll(all);
      assertThat(reader.async().getAll(all.keySet()).join().equals(all)).isTrue();
      writer.async().invalidateAll(all.keySet()).join();
      reading.sync();
      assertThat(reader.getAllPresent(List.of(0, 50_000, 99_999))).isEmpty();

      List<Long> counts =
          ((List<?>) redis.command("SLOWLOG", "GET", "-1"))
              .stream()
                  .map(entry -> (List<?>) ((List<?>) entry).get(3))
                  .map(BulkCallsTest::keysOf)
                  .toList();
      assertThat(counts.stream().mapToLong(count -> count).sum()).isGreaterThan(300_000);
      assertThat(Collections.max(counts)).isLessThanOrEqualTo(257);
    }
  }

  /** The log cuts a long command short, and says how many words it left out. */
  private static long keysOf(List<?> words) {
    String command = words.get(0).toString();
    if (command.startsWith("EVAL")) {
      return Long.parseLong(words.get(2).toString());
    }
    Matcher cut =
        Pattern.compile("(\\d+) more arguments").matcher(Iterables.getLast(words).toString());
    return !command.equals("MGET")
        ? 0
        : words.size() - 1L + (cut.find() ? Long.parseLong(cut.group(1)) - 1 : 0);
  }

  @Test
  void hugeCallQueriesTenThousandKeysAtATime() {
    Map<Integer, String> all = rowsUpTo(25_000);
    all.forEach(database::set);

    assertThat(rows(nodes.start()).buildBulk(database).getAll(all.keySet()).equals(all)).isTrue();

    assertThat(database.queries()).map(Set::size).containsExactly(10_000, 10_000, 5_000);
  }
}
