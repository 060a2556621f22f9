package io.tieredcache.internal.local;

import org.jspecify.annotations.Nullable;

/**
 * A value or a "not found" in L1. Times are on the node's clock.
 *
 * @param <V> the type of values
 */
@SuppressWarnings("UnusedTypeParameter") // Keeps entries of different caches apart.
public final class Entry<V> {
  /** Counting stops here, so that readers of a hot entry do not fight over its cache line. */
  public static final int MAX_HITS = 100;

  /** The shared value, or bytes that each reader decodes, or null for "not found". */
  public final @Nullable Object held;

  /** Where the payload starts in the bytes; 0 if the value is shared. */
  public final byte payloadOffset;

  public final long writtenAt;
  public final long deadline;

  /** Until then a read has nothing to do but return the value. */
  public final long quietUntil;

  public final long version;
  public final int weight;

  /** Updated without synchronization; a lost count does no harm. */
  private byte hits;

  public Entry(
      @Nullable Object held,
      int payloadOffset,
      long writtenAt,
      long deadline,
      long quietUntil,
      long version,
      int weight) {
    this.held = held;
    this.payloadOffset = (byte) payloadOffset;
    this.writtenAt = writtenAt;
    this.deadline = deadline;
    this.quietUntil = quietUntil;
    this.version = version;
    this.weight = weight;
  }

  public boolean hasValue() {
    return held != null;
  }

  /** Returns false once the count has stopped. */
  boolean countHit() {
    byte counted = hits;
    if (counted < MAX_HITS) {
      hits = (byte) (counted + 1);
    }
    return counted < MAX_HITS;
  }

  public int hits() {
    return hits;
  }

  public void inheritHits(int counted) {
    hits = (byte) counted;
  }
}
