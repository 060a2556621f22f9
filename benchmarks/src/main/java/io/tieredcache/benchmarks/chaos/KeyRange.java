package io.tieredcache.benchmarks.chaos;

import java.util.stream.IntStream;

/** The caches of the workload. Each has its own range of keys, so a key tells its cache. */
enum KeyRange {
  /** Every call of the builder's API. */
  ROWS("rows", 0, 2_048),
  /**
   * Never changed but quick to expire, in an L1 that evicts nothing. So a copy is known to exist,
   * and nothing but a fault ends a lease.
   */
  STEADY("steady", 2_048, 32),
  /** Behind a Bloom guard. The rows are created during the run. */
  GUARDED("guarded", 2_080, 1_024),
  /** A read-through JCache. */
  JCACHE("jcache", 3_104, 256),
  /** Spring's annotations, whose fills and puts are fenced. */
  SPRING("spring", 3_360, 256),
  /** Changed only by the builder's atomic calls. */
  COUNTERS("counters", 3_616, 2),
  /** Changed only by JCache's atomic calls. */
  JCACHE_COUNTERS("jcache-counters", 3_618, 2),
  /** Each entry bears two {@linkplain Tag tags}, by which most of its changes reach it. */
  TAGGED("tagged", 3_620, 512),
  /** Changed only in transactions. */
  TRANSACTED("transacted", 4_132, 512);

  /** The number of keys in all ranges. */
  static final int KEYS = 4_644;

  private static final KeyRange[] RANGES = values();

  final String cacheName;
  final int first;
  final int size;

  KeyRange(String cacheName, int first, int size) {
    this.cacheName = cacheName;
    this.first = first;
    this.size = size;
  }

  static KeyRange of(int key) {
    for (KeyRange range : RANGES) {
      if (range.contains(key)) {
        return range;
      }
    }
    throw new IllegalArgumentException("No cache has the key " + key);
  }

  boolean contains(int key) {
    return key >= first && key < first + size;
  }

  boolean holdsCounters() {
    return this == COUNTERS || this == JCACHE_COUNTERS;
  }

  IntStream keys() {
    return IntStream.range(first, first + size);
  }
}
