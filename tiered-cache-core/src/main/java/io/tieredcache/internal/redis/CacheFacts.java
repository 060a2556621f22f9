package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tieredcache.internal.store.Body;

/** A cache's names in one shard, and what the last replies told of it. Races only blur that. */
final class CacheFacts {
  /** Assumed until a reply tells better, so that a first request fetches few records. */
  private static final int CAUTIOUS_BYTES = 16 << 10;

  final String name;
  final byte[] key;
  final byte[] generationField;

  /** 0 if unknown. It is only ever an assumption, which a script checks. */
  volatile long generation;

  /** A guess at the size of the next record. */
  int recordBytes = CAUTIOUS_BYTES;

  private boolean sawValue;

  CacheFacts(String name, String cacheKey) {
    this.name = name;
    key = cacheKey.getBytes(UTF_8);
    generationField = ("g" + cacheKey).getBytes(UTF_8);
  }

  /** Takes the size of a batch's largest body. Misses and removals say nothing of the values. */
  void saw(int bytes) {
    boolean isValue = bytes > Body.HEADER_BYTES;
    if (isValue || !sawValue) {
      sawValue = isValue;
      recordBytes = Math.max(bytes, recordBytes / 8);
    }
  }

  /** The guess may have been so low that the reply took too long. */
  void beCautious() {
    recordBytes = Math.max(recordBytes, CAUTIOUS_BYTES);
  }
}
