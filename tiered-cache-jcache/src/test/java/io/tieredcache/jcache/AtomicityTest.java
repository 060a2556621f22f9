package io.tieredcache.jcache;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.CallOptions;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.testkit.ChildJvm;
import io.tieredcache.testkit.RedisServer;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import javax.cache.Cache;
import javax.cache.CacheManager;
import javax.cache.Caching;
import javax.cache.configuration.MutableConfiguration;
import javax.cache.processor.MutableEntry;
import org.junit.jupiter.api.Test;

class AtomicityTest extends TwoNodes {

  private static Integer increment(MutableEntry<String, Integer> entry, Object... none) {
    entry.setValue(entry.exists() ? entry.getValue() + 1 : 1);
    return entry.getValue();
  }

  /** Runs a call from eight threads on alternate nodes, 25 times each. */
  private <T> List<T> race(Function<Cache<String, Integer>, T> call) throws Exception {
    List<Callable<List<T>>> callers = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      Cache<String, Integer> cache = i % 2 == 0 ? a : b;
      callers.add(() -> IntStream.range(0, 25).mapToObj(n -> call.apply(cache)).toList());
    }
    List<T> results = new ArrayList<>();
    for (Future<List<T>> caller : threads.invokeAll(callers)) {
      results.addAll(caller.get());
    }
    return results;
  }

  @Test
  void noIncrementIsLost() throws Exception {
    create(numbers());

    assertThat(race(cache -> cache.invoke("k", AtomicityTest::increment)))
        .containsExactlyInAnyOrderElementsOf(IntStream.rangeClosed(1, 200).boxed().toList());
  }

  @Test
  void oneCallerCreatesAndOneRemoves() throws Exception {
    create(numbers());

    assertThat(race(cache -> cache.putIfAbsent("k", 1))).containsOnlyOnce(true);
    assertThat(race(cache -> cache.replace("k", 1, 2))).containsOnlyOnce(true);
    assertThat(race(cache -> cache.remove("k", 2))).containsOnlyOnce(true);
    a.put("k", 3);
    assertThat(race(cache -> cache.remove("k"))).containsOnlyOnce(true);
  }

  @Test
  void aRemovalReturnsOnlyAValueThatStillCountedWhateverItsSize() {
    var texts = new MutableConfiguration<String, String>().setTypes(String.class, String.class);
    Cache<String, String> writer = nodeA.createCache(name, texts);
    Cache<String, String> remover = nodeB.createCache(name, texts);
    @SuppressWarnings("unchecked")
    TieredCache<String, String> engine = writer.unwrap(TieredCache.class);
    writer.put("cleared", "x");
    writer.clear();
    String large = "x".repeat(40_000);
    writer.putAll(Map.of("small", "x", "large", large, "expired", "x"));
    engine.expire("expired");
    engine.put("tagged", "x", CallOptions.defaults().withTags(List.of("kept")));
    engine.put("ended", "x", CallOptions.defaults().withTags(List.of("ended")));
    nodeA.unwrap(TieredCacheManager.class).invalidateTag("ended");
    List<String> keys = List.of("small", "large", "tagged", "cleared", "expired", "ended", "never");

    assertThat(keys.stream().map(remover::getAndRemove))
        .containsExactly("x", large, "x", null, null, null, null);
    nodeA.unwrap(TieredCacheManager.class).sync();
    assertThat(writer.getAll(Set.copyOf(keys))).isEmpty();
  }

  @Test
  void eachValueIsExchangedOnce() throws Exception {
    create(numbers());
    AtomicInteger next = new AtomicInteger();

    assertThat(race(cache -> cache.getAndPut("k", next.incrementAndGet()))).doesNotHaveDuplicates();
  }

  @Test
  void aWriterSeesEachChangeOnceAndInOrder() throws Exception {
    Database database = new Database();
    create(database.writeThrough(numbers()));

    race(cache -> cache.invoke("k", AtomicityTest::increment));
    sync();

    assertThat(database.writes).hasValue(200);
    assertThat(List.of(database.rows.get("k"), a.get("k"), b.get("k"))).containsOnly(200);
  }

  @Test
  void aProcessorOnAMissingEntryRunsOnceInTheCluster() throws Exception {
    create(numbers());
    AtomicInteger computed = new AtomicInteger();

    List<Integer> results =
        race(
            cache ->
                cache.invoke(
                    "k",
                    (entry, none) -> {
                      if (!entry.exists()) {
                        entry.setValue(computed.incrementAndGet());
                      }
                      return entry.getValue();
                    }));

    assertThat(results).containsOnly(1);
    assertThat(computed).hasValue(1);
  }

  @Test
  void aProcessorIsRepeatedIfAChangeCameBetween() {
    create(numbers());
    a.put("k", 1);
    List<Integer> seen = new ArrayList<>();

    a.invoke(
        "k",
        (entry, none) -> {
          seen.add(entry.getValue());
          if (seen.size() == 1) {
            b.put("k", 10);
          }
          return increment(entry);
        });

    assertThat(seen).containsExactly(1, 10);
    assertThat(a.get("k")).isEqualTo(11);
  }

  @Test
  void conditionsRestOnRedisAndRemovalsReachCopiesOfAnEvictedRecord() {
    create(numbers());
    a.putAll(Map.of("k", 1, "gone", 1));
    sync();
    assertThat(b.getAll(Set.of("k", "gone"))).hasSize(2);
    for (Object key : (List<?>) RedisServer.shared().command("KEYS", "*" + name + "*")) {
      RedisServer.shared().command("DEL", key.toString());
    }

    assertThat(a.replace("k", 2)).isFalse();
    assertThat(a.get("k")).isNull();
    a.remove("gone");
    sync();
    assertThat(b.get("gone")).isNull();
  }

  @Test
  void aRecordOfAnotherShapeIsAMissToEveryCall() {
    a = nodeA.createCache(name, numbers());
    nodeB
        .createCache(
            name, new MutableConfiguration<String, String>().setTypes(String.class, String.class))
        .putAll(Map.of("get", "x", "add", "x", "invoke", "x", "remove", "x"));

    assertThat(a.get("get")).isNull();
    assertThat(a.putIfAbsent("add", 1)).isTrue();
    assertThat(a.<Integer>invoke("invoke", AtomicityTest::increment)).isEqualTo(1);
    assertThat(a.getAndRemove("remove")).isNull();
  }

  /** Counts up when told to, and says what its listener hears. */
  public static final class OtherJvm {
    public static void main(String[] args) throws Exception {
      try (CacheManager manager =
          Caching.getCachingProvider(TieredCachingProvider.class.getName()).getCacheManager()) {
        Cache<String, Integer> cache = manager.createCache(args[0], numbers());
        Heard heard = Heard.on(cache, true);
        var commands = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        System.out.println("ready");
        commands.readLine();
        System.out.println(heard.next());
        commands.readLine();
        for (int i = 0; i < 100; i++) {
          cache.invoke("count", AtomicityTest::increment);
        }
        System.out.println("counted");
        commands.readLine();
        Nodes.sync(cache);
        System.out.println(cache.get("count"));
      }
    }
  }

  @Test
  void twoJvmsCountTogetherAndHearEachOther() {
    a = nodeA.createCache(name, numbers());
    List<String> options = new ArrayList<>(ChildJvm.QUICK_START);
    settings.forEach((key, value) -> options.add("-D" + key + "=" + value));
    try (ChildJvm other = ChildJvm.start(options, OtherJvm.class, name)) {
      assertThat(other.receive()).isEqualTo("ready");
      a.putIfAbsent("hello", 7);
      assertThat(other.ask("listen")).isEqualTo("CREATED hello null 7");

      other.send("count");
      for (int i = 0; i < 100; i++) {
        a.invoke("count", AtomicityTest::increment);
      }
      assertThat(other.receive()).isEqualTo("counted");

      assertThat(other.ask("get")).isEqualTo("200");
      Nodes.sync(a);
      assertThat(a.get("count")).isEqualTo(200);
    }
  }
}
