package io.tieredcache.benchmarks.speed;

import static com.google.common.base.Preconditions.checkState;

import io.tieredcache.benchmarks.peers.Node;
import io.tieredcache.benchmarks.peers.Product;
import io.tieredcache.benchmarks.peers.Subject;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One node's caches in a given shape, with an L1 too small to matter. Calls visit every key in a
 * scattered order before any comes again.
 */
final class Dataset<K> {
  private static final int KEYS_PER_L1_ENTRY = 500;
  private static final int LARGEST_L1 = 20;
  private static final int FILL_KEYS = 1_000;
  private static final int FILL_BYTES = 1 << 20;
  private static final int WATCHED_KEYS = 1_000;
  private static final double TOLERATED_L1_SHARE = 0.05;

  /** A prime, so that multiplying by it permutes the ids. */
  private static final long SCATTER = 1_000_003;

  final Shape<K> shape;
  final String value;

  private final List<Subject<K, String>> caches;
  private final @Nullable String[] lastSeen = new String[WATCHED_KEYS];
  private final LongAdder watchedReads = new LongAdder();
  private final LongAdder l1Hits = new LongAdder();

  Dataset(Trial trial, Product product, Shape<K> shape) {
    this(shape.distant() ? trial.openDistant(product) : trial.open(product), "items", shape);
  }

  Dataset(Node node, String name, Shape<K> shape) {
    this.shape = shape;
    this.value = Shape.text(shape.valueBytes());
    int localSize =
        Math.max(1, Math.min(LARGEST_L1, shape.keys() / shape.caches() / KEYS_PER_L1_ENTRY));
    this.caches =
        IntStream.range(0, shape.caches())
            .mapToObj(i -> node.cache(name + i, shape.keyType(), String.class, localSize))
            .toList();
  }

  /** Returns the id of the key that a call of this number uses. */
  int id(long number) {
    return (int) (number % shape.keys() * SCATTER % shape.keys());
  }

  Subject<K, String> cache(int id) {
    return caches.get(id % caches.size());
  }

  Dataset<K> filled() {
    fill(0, shape.keys());
    return this;
  }

  /** Stores the keys of the calls in a range of numbers. */
  void fill(long from, long to) {
    int batchSize = Math.max(1, Math.min(FILL_KEYS, FILL_BYTES / shape.valueBytes()));
    Map<Integer, Map<K, String>> batches = new HashMap<>();
    for (long number = from; number < to; number++) {
      int id = id(number);
      Map<K, String> batch = batches.computeIfAbsent(id % caches.size(), i -> new HashMap<>());
      batch.put(shape.key(id), value);
      if (batch.size() == batchSize) {
        cache(id).putAll(batch);
        batches.remove(id % caches.size());
      }
    }
    batches.forEach((index, batch) -> cache(index).putAll(batch));
  }

  void read(long number) {
    int id = id(number);
    observe(id, cache(id).get(shape.key(id)));
  }

  /**
   * Checks what a read returned. Every contender's L1 hands out the string that it was given or
   * last decoded, so for the watched keys the same instance twice is an L1 hit.
   */
  @SuppressWarnings("ReferenceEquality")
  void observe(int id, @Nullable String read) {
    checkState(read != null && read.length() == value.length(), "key %s was not a hit", id);
    if (id < WATCHED_KEYS) {
      watchedReads.increment();
      if (read == value || read == lastSeen[id]) {
        l1Hits.increment();
      }
      lastSeen[id] = read;
    }
  }

  void checkReadsMissedL1() {
    checkState(
        (double) l1Hits.sum() <= TOLERATED_L1_SHARE * (double) watchedReads.sum(),
        "%s of %s watched reads were L1 hits",
        l1Hits,
        watchedReads);
  }
}
