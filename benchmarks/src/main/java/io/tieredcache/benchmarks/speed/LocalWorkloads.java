package io.tieredcache.benchmarks.speed;

import static com.google.common.base.Preconditions.checkState;
import static java.util.stream.Collectors.toMap;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.collect.Maps;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.benchmarks.peers.Node;
import io.tieredcache.benchmarks.peers.Product;
import io.tieredcache.benchmarks.peers.Subject;
import java.io.Serializable;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The work of the rows about the JVM itself: L1 hits, memory and idling. */
final class LocalWorkloads {
  /** A power of two, so that picking a key costs no division. */
  private static final int HOT_KEYS = 1 << 10;

  private static final int LOCAL_SIZE = 10_000;
  private static final int WEIGHED_ENTRIES = 100_000;

  /** An ordinary mutable bean of about 200 bytes. */
  static final class Article implements Serializable {
    private static final long serialVersionUID = 1;

    // Codecs run the constructor for each copy, so it must be cheap.
    private static final String NAME = Shape.text(30);
    private static final String DESCRIPTION = Shape.text(140);

    long id = 42;
    long priceInCents = 1_999;
    String name = NAME;
    String description = DESCRIPTION;
    List<String> tags = new ArrayList<>(List.of("kitchen", "sale"));
  }

  private LocalWorkloads() {}

  static <K, V> Measurement l1Hits(
      Trial trial, Product product, Shape<K> shape, Class<V> valueType, V value) throws Exception {
    Subject<K, V> cache =
        trial.open(product).cache("items", shape.keyType(), valueType, LOCAL_SIZE);
    Workloads.inBatches(shape, HOT_KEYS, keys -> cache.putAll(Maps.asMap(keys, key -> value)));
    return hits(trial, shape, cache::get);
  }

  static <K> Measurement caffeineHits(Trial trial, Shape<K> shape, Object value) throws Exception {
    Cache<K, Object> cache =
        Caffeine.newBuilder().maximumSize(LOCAL_SIZE).expireAfterWrite(Node.TIME_TO_LIVE).build();
    Workloads.inBatches(shape, HOT_KEYS, keys -> cache.putAll(Maps.asMap(keys, key -> value)));
    return hits(trial, shape, cache::getIfPresent);
  }

  /** The keys are equal to the stored ones, not identical, as in an application. */
  private static <K> Measurement hits(
      Trial trial, Shape<K> shape, Function<K, @Nullable Object> read) throws Exception {
    @SuppressWarnings("unchecked") // the array never leaves this method
    K[] keys = (K[]) LongStream.range(0, HOT_KEYS).mapToObj(shape::key).toArray();
    for (K key : keys) {
      checkState(read.apply(key) != null, "%s was not a hit", key);
    }
    return trial.hits(number -> read.apply(keys[number & (HOT_KEYS - 1)]));
  }

  /** Weighs entries that are in both tiers, each with a key and value of its own. */
  static Measurement memory(Trial trial, Product product) throws InterruptedException {
    Shape<String> shape = Shape.STANDARD;
    char[] text = Shape.text(shape.valueBytes()).toCharArray();
    Subject<String, String> cache =
        trial.open(product).cache("items", String.class, String.class, 2 * WEIGHED_ENTRIES);
    long heap = usedHeap();
    long redis = trial.redisCounter("used_memory");
    Workloads.inBatches(
        shape, WEIGHED_ENTRIES, keys -> cache.putAll(Maps.toMap(keys, key -> new String(text))));
    // Reading brings into L1 whatever a bulk put left out.
    Workloads.inBatches(
        shape,
        WEIGHED_ENTRIES,
        keys -> checkState(cache.getAll(keys).size() == keys.size(), "entries are missing"));
    Measurement measurement =
        new Measurement()
            .add(Metric.HEAP, (double) (usedHeap() - heap) / WEIGHED_ENTRIES)
            .add(
                Metric.REDIS,
                (double) (trial.redisCounter("used_memory") - redis) / WEIGHED_ENTRIES);
    checkState(cache.get(shape.key(0)) != null, "entries are missing"); // keeps the cache alive
    return measurement;
  }

  private static long usedHeap() throws InterruptedException {
    Thread.sleep(200); // for events on their way
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  /**
   * Counts the time of all Java threads while a node gets no call. The node first serves a load and
   * comes to rest, so that it runs compiled code. One long span is measured, because the median of
   * several short ones would hide work that comes every few seconds.
   */
  static Measurement idle(Trial trial, Product product) {
    var data = Dataset.of(trial.open(product), Shape.STANDARD).filled();
    trial.drive(
        Workloads.BULK_CALLERS,
        number -> {
          data.read(2 * number);
          data.write(2 * number + 1);
        });
    trial.schedule().warmUp(Uninterruptibles::sleepUninterruptibly);
    Duration span = trial.schedule().measured().multipliedBy(8);
    Map<Long, Long> before = cpuNanosByThread();
    Uninterruptibles.sleepUninterruptibly(span);
    long used =
        cpuNanosByThread().entrySet().stream()
            .mapToLong(
                after -> Math.max(0, after.getValue() - before.getOrDefault(after.getKey(), 0L)))
            .sum();
    return new Measurement().add(Metric.CPU, 100.0 * (double) used / (double) span.toNanos());
  }

  /** Leaves out the thread that measures. One that has just ended reports -1. */
  private static Map<Long, Long> cpuNanosByThread() {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    return Arrays.stream(threads.getAllThreadIds())
        .filter(id -> id != Thread.currentThread().getId())
        .boxed()
        .collect(toMap(id -> id, threads::getThreadCpuTime));
  }
}
