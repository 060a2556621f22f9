package io.tieredcache.internal.guard;

import com.google.common.hash.BloomFilter;

/** A Bloom filter of key texts, from one seeding. It is void once it may have missed a key. */
final class KeyFilter {
  final long seedingId;
  final BloomFilter<CharSequence> bits;

  /** When the seeding began, on this node's clock. */
  final long seededAt;

  volatile long seeds;
  volatile boolean isVoid;

  KeyFilter(long seedingId, long seededAt, long seeds, BloomFilter<CharSequence> bits) {
    this.seedingId = seedingId;
    this.seededAt = seededAt;
    this.seeds = seeds;
    this.bits = bits;
  }
}
