package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.Lookup.Source;
import io.tieredcache.Nodes.Store;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.LockAccess;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which entries bear a tag, and that its invalidation ends those and no others. */
class TagsTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final Database<Integer, String> database = new Database<>();

  /** The words of a value are its tags, but for the first. */
  static CacheBuilder<Integer, String> tagged(TieredCacheManager node, String name) {
    return node.cache(name, Integer.class, String.class)
        .tags((key, value) -> Arrays.stream(value.split(" ", -1)).skip(1).toList());
  }

  private static CacheBuilder<Integer, String> plain(TieredCacheManager node) {
    return node.cache("plain", Integer.class, String.class);
  }

  private static CallOptions with(String... tags) {
    return CallOptions.defaults().withTags(tags);
  }

  @ParameterizedTest
  @MethodSource("io.tieredcache.Style#onEachStore")
  void aTagEndsItsEntriesInAllCachesAndSparesTheOthers(Store store, Style style) {
    TieredCacheManager node = nodes.start(store);
    var loaded = style.build(tagged(node, "loaded"), database);
    var put = tagged(node, "put").build();
    Map.of(1, "old a", 2, "old b a", 3, "old b", 4, "old")
        .forEach(
            (key, value) -> {
              database.set(key, value);
              assertThat(style.get(loaded, key)).isEqualTo(value);
              style.put(put, key, value);
              database.set(key, "new a");
            });

    node.invalidateTag("a");

    for (var cache : List.of(loaded, put)) {
      assertThat(style.getIfPresent(cache, 1)).isNull();
      assertThat(style.getIfPresent(cache, 2)).isNull();
      assertThat(cache.lookup(3).source()).isEqualTo(Source.L1);
      assertThat(cache.lookup(4).source()).isEqualTo(Source.L1);
    }
    assertThat(style.get(loaded, 1)).isEqualTo("new a");
    assertThat(loaded.lookup(1).source()).isEqualTo(Source.L1);
    assertThat(put.get(2, key -> "new b a")).isEqualTo("new b a");
    assertThat(database.queries()).hasSize(5);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void otherNodesFollow(boolean deaf) {
    TieredCacheManager writer = nodes.start();
    var reader = tagged(deaf ? nodes.startWithoutChannels(any -> {}) : nodes.start(), "c").build();
    var cold = tagged(nodes.start(), "c").build();
    tagged(writer, "c").build().putAll(Map.of(1, "v a", 2, "v b", 3, "v c"));
    nodes.sync();
    assertThat(reader.getAll(List.of(1, 2, 3))).hasSize(3);

    writer.invalidateTags(List.of("a", "b"));

    assertThat(cold.getAll(List.of(1, 2, 3))).containsOnlyKeys(3);
    eventually(() -> assertThat(reader.getAll(List.of(1, 2, 3))).containsOnlyKeys(3));
    assertThat(reader.lookup(3).source()).isEqualTo(Source.L1);
  }

  @Test
  void aStrictReadSeesItAtOnce() {
    TieredCacheManager writer = nodes.start();
    var reader = tagged(nodes.startWithoutChannels(any -> {}), "c").strictReads(true).build();
    reader.put(1, "v a");

    writer.invalidateTag("a");

    assertThat(reader.get(1)).isNull();
  }

  @Test
  void aPutOutlivesAnEarlierInvalidationThatItsNodeHearsOfLate() {
    TieredCacheManager other = nodes.start();
    var cache = tagged(nodes.startWithoutChannels(any -> {}), "c").build();

    other.invalidateTag("a");
    cache.put(1, "v a");
    nodes.sync();

    assertThat(cache.get(1)).isEqualTo("v a");
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void backupsGoToo(Store store) {
    TieredCacheManager node = nodes.start(store);
    var cache = tagged(node, "c").build(database);
    cache.putAll(Map.of(1, "v a", 2, "v b"));
    database.failWith(new IOException("down"));
    cache.expire(1);
    cache.expire(2);
    assertThat(cache.getAll(List.of(1, 2))).hasSize(2);

    node.invalidateTag("a");

    assertThatThrownBy(() -> cache.get(1)).isInstanceOf(LoadException.class);
    assertThat(cache.lookup(2).source()).isEqualTo(Source.BACKUP);
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void aCallGivesTagsAlsoToNotFound(Store store) {
    TieredCacheManager node = nodes.start(store);
    var cache = plain(node).build();
    cache.put(1, "put", with("a"));
    cache.async().put(2, "put", with("a")).join();
    assertThat(cache.get(3, key -> "loaded", with("a"))).isEqualTo("loaded");
    cache.async().get(4, key -> completedFuture("loaded"), with("b", "a")).join();
    assertThat(cache.get(5, key -> null, with("a"))).isNull();
    assertThat(CacheAccess.of(cache).get(6, key -> "a", Set::of)).isEqualTo("a");
    CacheAccess.of(cache).getAsync(7, key -> completedFuture("a"), Set::of).join();
    List<Integer> keys = Site.keys(1, 8);
    assertThat(keys).allMatch(key -> cache.lookupIfPresent(key).source() == Source.L1);
    keys.forEach(LockAccess.of(cache)::dropLocally);
    assertThat(keys).allMatch(key -> cache.lookupIfPresent(key).source() == Source.L2);

    node.invalidateTag("a");

    assertThat(keys).allMatch(key -> cache.lookupIfPresent(key).source() == Source.NONE);
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void givenTagsOutliveARefreshAndAnUpdateButNotAPut(Store store) {
    TieredCacheManager node = nodes.start(store);
    var cache = tagged(node, "c").build(key -> "refreshed");
    Site.keys(1, 4).forEach(key -> cache.put(key, "v own", with("given")));
    assertThat(cache.refresh(1)).isEqualTo("refreshed");
    assertThat(cache.compute(2, (key, value) -> "computed")).isEqualTo("computed");
    cache.put(3, "put");

    node.invalidateTag("own");
    assertThat(cache.getAllPresent(Site.keys(1, 4))).hasSize(3);
    node.invalidateTag("given");
    assertThat(cache.getAllPresent(Site.keys(1, 4))).containsOnlyKeys(3);
  }

  @Test
  void givenTagsOutliveARefreshInACacheWithoutABackup() {
    TieredCacheManager node = nodes.start(Store.IN_PROCESS);
    var cache = plain(node).backup(Backup.off()).build(key -> "refreshed");
    cache.put(1, "old", with("given"));
    assertThat(cache.refresh(1)).isEqualTo("refreshed");

    node.invalidateTag("given");

    assertThat(cache.getIfPresent(1)).isNull();
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void toAnAtomicCallTheEntryIsMissing(Store store) {
    TieredCacheManager node = nodes.start(store);
    var cache = tagged(node, "c").build();
    cache.putAll(Map.of(1, "v a", 2, "v a", 3, "v a"));

    node.invalidateTag("a");

    assertThat(cache.putIfAbsent(1, "new a")).isNull();
    assertThat(cache.replace(2, "v a", "new a")).isFalse();
    assertThat(cache.compute(3, (key, value) -> value + " a")).isEqualTo("null a");
    assertThat(cache.replace(1, "new a", "newer a")).isTrue();
  }

  @Test
  void aValueFromANodeWithoutTheFunctionIsAMiss() {
    var untagged = nodes.start().cache("c", Integer.class, String.class).build();
    var cache = tagged(nodes.start(), "c").build();
    untagged.putAll(Map.of(1, "old a", 2, "old a"));
    nodes.sync();

    assertThat(cache.get(1, key -> "new a")).isEqualTo("new a");
    assertThat(cache.putIfAbsent(2, "new")).isNull();
    assertThat(cache.stats().unreadableRecords()).isZero();
  }

  @Test
  void aBadTagFailsAPutButNoLoad() {
    var cache = tagged(nodes.start(Store.IN_PROCESS), "c").build();
    String many = "v " + String.join(" ", Site.keys(0, 1_001).stream().map(i -> "t" + i).toList());
    Map.of(
            "v ",
            "1 to 512 bytes",
            "v " + "é".repeat(257),
            "1 to 512 bytes",
            "v \ud800",
            "well-formed",
            "v \uffff",
            "U+FFFF",
            many,
            "at most 1000")
        .forEach(
            (value, reason) -> {
              cache.put(1, "old");
              assertThatThrownBy(() -> cache.put(1, value))
                  .isInstanceOf(IllegalArgumentException.class)
                  .hasMessageContaining(reason);
              assertThat(cache.get(1, key -> value)).isEqualTo(value);
              assertThat(cache.getIfPresent(1)).isNull();
            });
    assertThat(cache.stats().uncachedResults()).isEqualTo(5);
    assertThatThrownBy(() -> cache.put(1, "v", with("a", null)))
        .hasMessage("A tag must not be null");
    assertThat(cache.get(1, key -> null, with(""))).isNull();
    assertThat(cache.lookupIfPresent(1).source()).isEqualTo(Source.NONE);
  }

  @Test
  void aBadTagDoesNotSpareTheOthersOfItsCall() {
    TieredCacheManager node = nodes.start(Store.IN_PROCESS);
    var cache = tagged(node, "c").build();
    cache.put(1, "v a");

    assertThatThrownBy(() -> node.invalidateTags(List.of("", "a")))
        .isInstanceOf(IllegalArgumentException.class);

    assertThat(cache.get(1)).isNull();
    assertThat(node.caches()).containsExactly(cache);
    assertThatThrownBy(() -> node.cache("#tags", String.class, String.class).build())
        .hasMessageContaining("reserved");
  }

  @Test
  void tagsAreData() {
    TieredCacheManager node = nodes.start();
    var cache = plain(node).maximumSize(0).build();
    List<String> tags =
        List.of(
            "*",
            "a",
            "A",
            "a ",
            "{a}",
            "a:b",
            "%23",
            "\0",
            "\r\n",
            "'\"\\",
            "茶🍵",
            "é".repeat(256));
    IntStream.range(0, tags.size()).forEach(i -> cache.put(i, "v", with(tags.get(i))));

    for (int i = 0; i < tags.size(); i++) {
      node.invalidateTag(tags.get(i));
      assertThat(cache.getAll(Site.keys(0, tags.size())).keySet())
          .containsExactlyElementsOf(Site.keys(i + 1, tags.size()));
    }
  }

  @Test
  void largeValuesMayHaveAllTheTagsAllowed() {
    TieredCacheManager node = nodes.start();
    var cache = plain(node).maximumSize(0).build();
    String large = "x".repeat(300_000);
    for (int key : Site.keys(0, 3)) {
      List<String> tags = Site.keys(0, 1_000).stream().map(i -> key + ":" + i).toList();
      cache.put(key, large, CallOptions.defaults().withTags(tags));
    }

    node.invalidateTag("2:999");

    assertThat(cache.getAll(Site.keys(0, 3))).isEqualTo(Map.of(0, large, 1, large));
  }
}
