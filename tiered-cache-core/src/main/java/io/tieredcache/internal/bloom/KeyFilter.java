package io.tieredcache.internal.bloom;

import com.google.common.hash.BloomFilter;

/** A Bloom filter of key texts, from one seeding. */
final class KeyFilter {
  final long seedingId;
  final BloomFilter<CharSequence> bits;

  /** When the seeding began, on this node's clock. */
  final long seededAt;

  final long capacity;
  volatile long seeds;

  /** This copy may have missed a key, so it must reject none. */
  volatile boolean isVoid;

  /** All copies of this seeding are to be replaced, after a clear or a newer seeding. */
  volatile boolean isOutdated;

  KeyFilter(long seedingId, long seededAt, long capacity, BloomFilter<CharSequence> bits) {
    this.seedingId = seedingId;
    this.seededAt = seededAt;
    this.capacity = capacity;
    this.bits = bits;
  }

  boolean isCurrent() {
    return !isVoid && !isOutdated;
  }
}
