package io.tieredcache.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tieredcache.internal.format.Body;
import io.tieredcache.internal.format.ShardHead;

/**
 * A cache's names in one shard, and what the last replies told of it. The sizes are unsynchronized,
 * because a lost update only makes one batch larger or smaller.
 */
final class CacheState {
  /** Redis closes a subscribed socket once 32 MiB of replies wait for it. This leaves a margin. */
  private static final long SUBSCRIBER_BYTES = 24 << 20;

  /** What a record may take although this node has seen only small ones. */
  private static final int SURPRISE_BYTES = 1 << 20;

  /** Assumed until a reply tells better, so that a first request fetches few records. */
  private static final int CAUTIOUS_BYTES = 16 << 10;

  /**
   * A reply may be this many times its guessed size, if all its records are the cache's largest.
   */
  private static final int PEAK_PER_GUESS = 64;

  /** The peak fades by about a third in 2^15 batches. */
  private static final int PEAK_FADE_SHIFT = 16;

  final String name;
  final byte[] key;
  final byte[] generationField;

  /** 0 if unknown. It is only ever an assumption, which a script checks. */
  volatile long generation;

  private int recentBytes = CAUTIOUS_BYTES;
  private int peakBytes;

  private boolean sawValue;

  CacheState(String name, String cacheKey) {
    this.name = name;
    key = cacheKey.getBytes(UTF_8);
    generationField = (ShardHead.GENERATION_PREFIX + cacheKey).getBytes(UTF_8);
  }

  /** Guesses the size of the next record. Nothing else bounds the reply to a plain read. */
  int recordBytes() {
    return Math.max(recentBytes, Math.min(CAUTIOUS_BYTES, peakBytes / PEAK_PER_GUESS));
  }

  /** Returns whether the reply to so many reads could be too large for a subscribed socket. */
  boolean mayOverflow(int reads) {
    long largest = sawValue ? SURPRISE_BYTES : Body.MAX_PAYLOAD_BYTES;
    // Reads of other callers join the batch, which is safe only while all records are small.
    return peakBytes >= SURPRISE_BYTES / 2 || reads * largest > SUBSCRIBER_BYTES;
  }

  /** Takes the size of a batch's largest body. Misses and removals say nothing of the values. */
  void saw(int bytes) {
    boolean isValue = bytes > Body.HEADER_BYTES;
    if (isValue || !sawValue) {
      sawValue = isValue;
      recentBytes = Math.max(bytes, recentBytes / 8);
      peakBytes = Math.max(bytes, peakBytes - (peakBytes >> PEAK_FADE_SHIFT));
    }
  }

  /** The guess may have been so low that the reply took too long. */
  void beCautious() {
    peakBytes = Math.max(peakBytes, CAUTIOUS_BYTES * PEAK_PER_GUESS);
  }
}
