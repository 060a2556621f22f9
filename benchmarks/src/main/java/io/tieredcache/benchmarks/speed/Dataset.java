package io.tieredcache.benchmarks.speed;

import static com.google.common.base.Preconditions.checkState;
import static java.util.stream.Collectors.toMap;

import com.google.common.collect.Iterators;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.benchmarks.peers.Node;
import io.tieredcache.benchmarks.peers.Store;
import io.tieredcache.benchmarks.peers.Subject;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One node's caches in a given shape, with an L1 too small to matter. Calls visit every key in a
 * scattered order before any comes again.
 */
final class Dataset<K, C extends Store<K, String>> {
  private static final int FILL_KEYS = 1_000;
  private static final int FILL_THREADS = 8;
  private static final int WATCHED_KEYS = 1_000;

  /** A prime, so that multiplying by it permutes the ids. */
  private static final long SCATTER = 1_000_003;

  final Shape<K> shape;
  final String value;

  private final List<? extends C> caches;
  private final @Nullable String[] lastSeen = new String[WATCHED_KEYS];
  private final LongAdder watchedReads = new LongAdder();
  private final LongAdder l1Hits = new LongAdder();

  private Dataset(Shape<K> shape, List<? extends C> caches) {
    this.shape = shape;
    this.value = Shape.text(shape.valueBytes());
    this.caches = caches;
  }

  static <K> Dataset<K, Subject<K, String>> of(Node node, Shape<K> shape) {
    return new Dataset<>(
        shape,
        shape.cacheNames().stream()
            .map(name -> node.cache(name, shape.keyType(), String.class, shape.localSize()))
            .toList());
  }

  static <K> Dataset<K, Store<K, String>> of(Trial trial, Stores stores, Shape<K> shape) {
    return new Dataset<>(shape, stores.open(trial, shape));
  }

  /** Returns the id of the key that a call of this number uses. */
  int id(long number) {
    return (int) (number % shape.keys() * SCATTER % shape.keys());
  }

  C cache(int id) {
    return caches.get(id % caches.size());
  }

  /** Stores every key, on several threads since some contenders store one key at a time. */
  @CanIgnoreReturnValue
  Dataset<K, C> filled() {
    int stride = shape.batchOfUpTo(FILL_KEYS) * caches.size();
    List<IntStream> batches = new ArrayList<>();
    for (int start = 0; start < shape.keys(); start += stride) {
      int end = Math.min(start + stride, shape.keys());
      for (int first = start; first < start + caches.size(); first++) {
        batches.add(IntStream.iterate(first, id -> id < end, id -> id + caches.size()));
      }
    }
    Workloads.inParallel(FILL_THREADS, batches, this::fill);
    return this;
  }

  /** Stores keys that all belong to one cache. */
  void fill(IntStream ids) {
    Iterators.partition(ids.iterator(), shape.batchOfUpTo(FILL_KEYS))
        .forEachRemaining(
            batch ->
                cache(batch.get(0))
                    .putAll(batch.stream().collect(toMap(id -> shape.key(id), id -> value))));
  }

  void read(long number) {
    int id = id(number);
    observe(id, cache(id).get(shape.key(id)));
  }

  void write(long number) {
    int id = id(number);
    cache(id).put(shape.key(id), value);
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
    Trial.checkMissedL1(l1Hits.sum(), watchedReads.sum());
  }
}
