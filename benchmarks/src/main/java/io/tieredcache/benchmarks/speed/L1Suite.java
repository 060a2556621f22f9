package io.tieredcache.benchmarks.speed;

import static com.google.common.base.Preconditions.checkState;
import static io.tieredcache.benchmarks.peers.Product.JETCACHE_JEDIS;
import static io.tieredcache.benchmarks.peers.Product.REDISSON_CAFFEINE;
import static io.tieredcache.benchmarks.peers.Product.REDISSON_OBJECT_KEY;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.collect.Maps;
import io.tieredcache.TieredCache;
import io.tieredcache.benchmarks.peers.Node;
import io.tieredcache.benchmarks.peers.Product;
import io.tieredcache.benchmarks.peers.Subject;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** L1 hits on skewed keys, beside the peers and a local Caffeine cache with expiry. */
final class L1Suite implements Suite {
  /** JetCache has the same L1 on either client. */
  private static final List<Product> PEERS =
      List.of(JETCACHE_JEDIS, REDISSON_CAFFEINE, REDISSON_OBJECT_KEY);

  private static final String CAFFEINE = "caffeine";
  private static final String CACHE = "items";
  private static final String TEXT = Shape.text(20);
  private static final double SKEW = 0.99;

  /** Enough reads that a trace reaches far into the unpopular keys. */
  private static final int TRACE_READS_PER_KEY = 4;

  private static final int LARGEST_SMALL_L1 = 10_000;
  private static final int RATIO_READS = 100_000;
  private static final int RATIO_CALLERS = 8;

  @Override
  public String name() {
    return "l1";
  }

  @Override
  public String title() {
    return "L1 hits";
  }

  @Override
  public List<Row> rows() {
    return List.of(
        withHitRatio("1k", "1 thousand", 1 << 10),
        withHitRatio("16k", "16 thousand", 1 << 14),
        withHitRatio("1m", "1 million", 1 << 20));
  }

  /** Returns a row of hits on a number of keys that is a power of two. */
  static <K, V> Row hits(String name, String title, Shape<K> shape, Class<V> type, V value) {
    return Row.named(name, title)
        .products(PEERS, product -> trial -> productHits(trial, product, shape, type, value))
        .reference(CAFFEINE, trial -> caffeineHits(trial, shape, value))
        .shows(Metric.THROUGHPUT, Metric.ALLOCATED);
  }

  private static Row withHitRatio(String name, String count, int keys) {
    Shape<String> shape = Shape.STANDARD.withKeys(keys);
    return hits(name, "L1 hit, " + count + " keys", shape, String.class, TEXT)
        .ours(
            trial ->
                productHits(trial, Product.OURS, shape, String.class, TEXT)
                    .add(Metric.HIT_RATIO, ourHitRatio(trial, shape)))
        .reference(
            CAFFEINE,
            trial ->
                caffeineHits(trial, shape, TEXT).add(Metric.HIT_RATIO, caffeineHitRatio(shape)))
        .shows(Metric.THROUGHPUT, Metric.ALLOCATED, Metric.HIT_RATIO);
  }

  private static <K, V> Measurement productHits(
      Trial trial, Product product, Shape<K> shape, Class<V> type, V value) throws Exception {
    Subject<K, V> cache = trial.open(product).cache(CACHE, shape.keyType(), type, roomFor(shape));
    Workloads.inBatches(
        shape,
        shape.keys(),
        keys -> {
          cache.putAll(Maps.asMap(keys, key -> value));
          // Reading brings into L1 whatever a bulk put left out.
          checkState(cache.getAll(keys).size() == keys.size(), "entries are missing");
        });
    return time(trial, shape, cache::get);
  }

  private static <K> Measurement caffeineHits(Trial trial, Shape<K> shape, Object value)
      throws Exception {
    Cache<K, Object> cache =
        Caffeine.newBuilder()
            .maximumSize(roomFor(shape))
            .expireAfterWrite(Node.TIME_TO_LIVE)
            .build();
    Workloads.inBatches(shape, shape.keys(), keys -> cache.putAll(Maps.asMap(keys, key -> value)));
    return time(trial, shape, cache::getIfPresent);
  }

  /** Caffeine counts no reads until it is half full, so more room would spare it that work. */
  static int roomFor(Shape<?> shape) {
    return shape.keys() * 3 / 2;
  }

  /** The keys are equal to the stored ones, not identical, as in an application. */
  static <K> Measurement time(Trial trial, Shape<K> shape, Function<K, @Nullable Object> read)
      throws Exception {
    List<K> keys = LongStream.range(0, shape.keys()).mapToObj(shape::key).toList();
    int[] ids = new Zipf(shape.keys(), SKEW).sample(TRACE_READS_PER_KEY * shape.keys());
    @SuppressWarnings("unchecked") // the array never leaves this method
    K[] trace = (K[]) Arrays.stream(ids).mapToObj(keys::get).toArray();
    checkState(read.apply(trace[0]) != null, "%s was not a hit", trace[0]);
    return trial.hits(number -> read.apply(trace[number & (trace.length - 1)]));
  }

  /** Reads what {@link #productHits} has stored, on another node. */
  private static double ourHitRatio(Trial trial, Shape<String> shape) {
    TieredCache<String, String> cache =
        trial
            .manager()
            .cache(CACHE, String.class, String.class)
            .timeToLive(Node.TIME_TO_LIVE)
            .maximumSize(smallL1(shape))
            .build();
    return hitRatio(shape, RATIO_CALLERS, cache::get, () -> cache.stats().l1Hits());
  }

  /** With one caller and eviction on its thread, Caffeine never exceeds its size. */
  private static double caffeineHitRatio(Shape<String> shape) {
    Cache<String, String> cache =
        Caffeine.newBuilder()
            .maximumSize(smallL1(shape))
            .executor(Runnable::run)
            .recordStats()
            .build();
    return hitRatio(
        shape, 1, key -> cache.get(key, unused -> TEXT), () -> cache.stats().hitCount());
  }

  private static int smallL1(Shape<?> shape) {
    return Math.min(shape.keys() / 10, LARGEST_SMALL_L1);
  }

  /** Returns the percentage of hits in the second half of a trace. */
  private static double hitRatio(
      Shape<String> shape,
      int callers,
      Function<String, @Nullable String> read,
      Supplier<Long> hits) {
    List<String> trace =
        Arrays.stream(new Zipf(shape.keys(), SKEW).sample(2 * RATIO_READS))
            .mapToObj(shape::key)
            .toList();
    Consumer<String> found = key -> checkState(read.apply(key) != null, "%s has no value", key);
    Workloads.inParallel(callers, trace.subList(0, RATIO_READS), found);
    long before = hits.get();
    Workloads.inParallel(callers, trace.subList(RATIO_READS, trace.size()), found);
    return 100.0 * (double) (hits.get() - before) / RATIO_READS;
  }
}
