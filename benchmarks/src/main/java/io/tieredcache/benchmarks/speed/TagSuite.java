package io.tieredcache.benchmarks.speed;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.Maps;
import io.tieredcache.CacheBuilder;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.benchmarks.peers.Node;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What tags cost, beside the same work without them, and that invalidating one scales. */
final class TagSuite implements Suite {
  private static final String UNTAGGED = Row.OURS + ":untagged";
  private static final String SMALL_TEXT = Shape.text(20);
  private static final String TEXT = Shape.text(Shape.STANDARD.valueBytes());
  private static final int MILLION = 1_000_000;
  private static final int WARM_UP_CHANGES = 10_000;

  @FunctionalInterface
  private interface Work {
    Measurement run(Trial trial, @Nullable Function<String, List<String>> tags) throws Exception;
  }

  @Override
  public String name() {
    return "tags";
  }

  @Override
  public String title() {
    return "Tags";
  }

  @Override
  public List<Row> rows() {
    return List.of(
        l1Row("l1-1k", "1 thousand", 1 << 10),
        l1Row("l1-16k", "16 thousand", 1 << 14),
        l1Row("l1-1m", "1 million", 1 << 20),
        compared("l2-1", "L2 hit, 1 caller", (trial, tags) -> l2Hits(trial, tags, 1))
            .shows(Metric.THROUGHPUT, Metric.ROUND_TRIPS),
        compared("l2-64", "L2 hit, 64 callers", (trial, tags) -> l2Hits(trial, tags, 64)),
        compared("write-64", "put, 64 callers", TagSuite::puts),
        Row.named("one-tag", "Invalidating a tag of 1 million entries")
            .ours(trial -> invalidation(trial, key -> "all", MILLION))
            .shows(Metric.MEAN, Metric.HEAP, Metric.REDIS),
        Row.named("million-tags", "Invalidating one of 1 million tags")
            .ours(trial -> invalidation(trial, key -> key, 1))
            .shows(Metric.MEAN, Metric.HEAP, Metric.REDIS));
  }

  private static Row compared(String name, String title, Work work) {
    return Row.named(name, title)
        .ours(trial -> work.run(trial, TagSuite::twoTags))
        .reference(UNTAGGED, trial -> work.run(trial, null));
  }

  /** As in a shop: a tag that many entries share, and one of the entry's own. */
  private static List<String> twoTags(String key) {
    return List.of("tenant:" + (key.hashCode() & 15), key);
  }

  private static Row l1Row(String name, String count, int keys) {
    Shape<String> shape = Shape.STANDARD.withKeys(keys);
    Work hits =
        (trial, tags) -> {
          var cache = open(trial.manager(), tags, L1Suite.roomFor(shape));
          fill(cache, keys, SMALL_TEXT);
          return L1Suite.time(trial, shape, cache::get);
        };
    return compared(name, "L1 hit, " + count + " keys", hits)
        .shows(Metric.THROUGHPUT, Metric.ALLOCATED);
  }

  private static TieredCache<String, String> open(
      TieredCacheManager node, @Nullable Function<String, List<String>> tags, int localSize) {
    CacheBuilder<String, String> builder =
        node.cache("items", String.class, String.class)
            .timeToLive(Node.TIME_TO_LIVE)
            .maximumSize(localSize);
    return (tags == null ? builder : builder.tags((key, value) -> tags.apply(key))).build();
  }

  private static void fill(TieredCache<String, String> cache, int count, String value) {
    Workloads.inBatches(
        Shape.STANDARD, count, keys -> cache.putAll(Maps.asMap(keys, key -> value)));
  }

  private static Measurement l2Hits(
      Trial trial, @Nullable Function<String, List<String>> tags, int callers) {
    Shape<String> shape = Shape.STANDARD;
    TieredCacheManager node = trial.manager();
    var cache = open(node, tags, shape.localSize());
    fill(cache, shape.keys(), TEXT);
    LongAdder calls = new LongAdder();
    long requests = node.stats().redisRequests();
    Measurement measurement =
        trial.drive(
            callers,
            number -> {
              calls.increment();
              checkState(cache.get(shape.key(number % shape.keys())) != null, "a read missed");
            });
    Trial.checkMissedL1(cache.stats().l1Hits(), calls.sum());
    double perCall = (double) (node.stats().redisRequests() - requests) / (double) calls.sum();
    return measurement.add(Metric.ROUND_TRIPS, perCall);
  }

  private static Measurement puts(Trial trial, @Nullable Function<String, List<String>> tags) {
    Shape<String> shape = Shape.STANDARD;
    var cache = open(trial.manager(), tags, shape.localSize());
    return trial.drive(64, number -> cache.put(shape.key(number % shape.keys()), TEXT));
  }

  /** A round stores the entries anew and times one call. Then the survivors are counted. */
  private static Measurement invalidation(Trial trial, Function<String, String> tagOf, int ended)
      throws InterruptedException {
    TieredCacheManager node = trial.manager();
    var cache = open(node, tagOf.andThen(List::of), 2 * MILLION);
    long heap = LocalWorkloads.usedHeap();
    long redis = trial.redisCounter("used_memory");
    fill(cache, MILLION, SMALL_TEXT);
    Measurement measurement =
        new Measurement()
            .add(Metric.HEAP, (double) (LocalWorkloads.usedHeap() - heap) / MILLION)
            .add(Metric.REDIS, (double) (trial.redisCounter("used_memory") - redis) / MILLION);
    checkHeld(cache, MILLION);
    String tag = tagOf.apply(Shape.STANDARD.key(0));
    for (int round = 0; round < trial.schedule().rounds(); round++) {
      fill(cache, round == 0 ? 0 : ended, SMALL_TEXT);
      System.gc(); // One call is too short to share with a collection of the fill's garbage.
      for (int i = 0; i < WARM_UP_CHANGES; i++) {
        node.invalidateTag("unused:" + i);
      }
      long start = System.nanoTime();
      node.invalidateTag(tag);
      measurement.add(Metric.MEAN, (double) (System.nanoTime() - start) / 1e3);
    }
    checkHeld(cache, MILLION - ended);
    return measurement;
  }

  private static void checkHeld(TieredCache<String, String> cache, int expected) {
    LongAdder held = new LongAdder();
    Workloads.inBatches(Shape.STANDARD, MILLION, keys -> held.add(cache.getAll(keys).size()));
    checkState(held.sum() == expected, "%s entries are left instead of %s", held, expected);
  }
}
