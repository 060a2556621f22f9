package io.tieredcache;

import static io.tieredcache.Nodes.PATIENCE;
import static io.tieredcache.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.CacheAccess.PutOutcome;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.ManagerAccess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What saves a lookup or a round trip changes no answer. */
class ShortcutsTest {
  /** One hit in 128 promotes an entry, so these fail to less than once in 10^16 times. */
  private static final int HITS_TO_BE_HOT = 5_000;

  @RegisterExtension final Nodes nodes = new Nodes();

  @Test
  void aHotEntryFollowsEveryChangeHereAndElsewhere() {
    TieredCache<Long, String> cache = builderOf(nodes.start()).build();
    TieredCache<Long, String> other = builderOf(nodes.start()).build();
    for (TieredCache<Long, String> writer : List.of(cache, other)) {
      List<Runnable> removals =
          List.of(() -> writer.invalidate(1L), () -> writer.expire(1L), writer::clear);
      for (Runnable removal : removals) {
        writer.put(1L, "old");
        nodes.sync();
        heat(cache, 1L, "old");
        writer.put(1L, "new");
        nodes.sync();
        heat(cache, 1L, "new");
        removal.run();
        nodes.sync();
        assertThat(cache.getIfPresent(1L)).isNull();
      }
    }
  }

  @Test
  void aHotEntryExpires() {
    FakeTime time = new FakeTime();
    TieredCache<Long, String> cache =
        builderOf(nodes.start(time)).timeToLive(Duration.ofSeconds(10)).build();
    cache.put(1L, "old");
    heat(cache, 1L, "old");

    time.advance(Duration.ofSeconds(20));

    assertThat(cache.getIfPresent(1L)).isNull();
  }

  @Test
  void aMissAfterAStreakOfRedisHitsLoadsOnceAcrossNodes() {
    AtomicInteger loads = new AtomicInteger();
    CompletableFuture<String> origin = new CompletableFuture<>();
    TieredCache<Long, String> writer = builderOf(nodes.start()).build();
    LongStream.range(0, 10).forEach(key -> writer.put(key, "stored"));
    List<TieredCache<Long, String>> readers = new ArrayList<>();
    for (int node = 0; node < 2; node++) {
      TieredCache<Long, String> reader =
          builderOf(nodes.start())
              .build(
                  key -> {
                    loads.incrementAndGet();
                    return origin.get();
                  });
      assertThat(LongStream.range(0, 10).mapToObj(key -> reader.lookup(key).source()))
          .containsOnly(Lookup.Source.L2);
      readers.addAll(List.of(reader, reader));
    }

    var reads = readers.stream().map(reader -> reader.async().get(99L)).toList();
    eventually(() -> assertThat(loads).hasPositiveValue());
    nodes.sync();
    origin.complete("loaded");

    reads.forEach(read -> assertThat(read).succeedsWithin(PATIENCE).isEqualTo("loaded"));
    assertThat(loads).hasValue(1);
    assertThat(writer.getIfPresent(99L)).isEqualTo("loaded");
  }

  @Test
  void aFencedPutKnowsOfChangesThatItsNodeHasNotHeardOfHoweverMany() {
    TieredCacheManager node =
        nodes.startWithoutChannels(builder -> builder.timekeeper(new FakeTime()));
    var access = CacheAccess.of(builderOf(node).build());
    TieredCacheManager otherNode = nodes.start();
    TieredCache<Long, String> other = builderOf(otherNode).build();
    Fence fence = ManagerAccess.of(node).fence();

    other.put(1L, "later");
    assertThat(access.putIfUnchanged(1L, "earlier", fence, List.of()).join())
        .isEqualTo(PutOutcome.INVALIDATED);
    otherNode.sync();
    assertThat(other.getIfPresent(1L)).isNull();

    for (int change = 0; change < 300; change++) {
      other.invalidate(2L);
    }
    assertThat(access.putIfUnchanged(3L, "spared", fence, List.of()).join())
        .isEqualTo(PutOutcome.STORED);
    assertThat(other.getIfPresent(3L)).isEqualTo("spared");
  }

  @Test
  void ofFencedPutsThatRaceOnTwoNodesNoEarlierOneStays() {
    List<TieredCacheManager> managers = List.of(nodes.start(), nodes.start());
    var caches = managers.stream().map(node -> builderOf(node).build()).toList();
    Random random = new Random(1);
    int version = 0;
    for (int round = 0; round < 300; round++) {
      List<Supplier<CompletableFuture<?>>> writers = new ArrayList<>();
      for (int left = 1 + random.nextInt(4); left > 0; left--) {
        int node = random.nextInt(2);
        Fence fence = ManagerAccess.of(managers.get(node)).fence();
        String committed = "version " + ++version;
        writers.add(() -> putOrEvict(caches.get(node), committed, fence));
      }
      Collections.shuffle(writers, random);

      writers.stream().map(Supplier::get).toList().forEach(CompletableFuture::join);

      nodes.sync();
      for (TieredCache<Long, String> cache : caches) {
        assertThat(cache.getIfPresent(1L))
            .isEqualTo(writers.size() == 1 ? "version " + version : null);
      }
    }
  }

  private static CompletableFuture<?> putOrEvict(
      TieredCache<Long, String> cache, String value, Fence fence) {
    return CacheAccess.of(cache)
        .putIfUnchanged(1L, value, fence, List.of())
        .thenCompose(
            outcome ->
                outcome != PutOutcome.NOT_RECORDED
                    ? CompletableFuture.<Void>completedFuture(null)
                    : cache.async().invalidate(1L));
  }

  private static <K> void heat(TieredCache<K, String> cache, K key, String value) {
    for (int hit = 0; hit < HITS_TO_BE_HOT; hit++) {
      assertThat(cache.getIfPresent(key)).isEqualTo(value);
    }
  }

  private static CacheBuilder<Long, String> builderOf(TieredCacheManager node) {
    return node.cache("c", Long.class, String.class);
  }
}
