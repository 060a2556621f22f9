package io.tieredcache.internal.l1;

import org.jspecify.annotations.Nullable;

/**
 * A value or a "not found" in L1. Times are on the node's clock. An entry takes 40 bytes, unless
 * its cache weighs values or refreshes them ahead.
 *
 * @param <V> the type of values
 */
@SuppressWarnings("UnusedTypeParameter") // Keeps entries of different caches apart.
public class Entry<V> {
  /** Counting stops here, so that readers of a hot entry do not fight over its cache line. */
  public static final int MAX_HITS = 100;

  /** The shared value, or bytes that each reader decodes, or null for "not found". */
  public final @Nullable Object held;

  /** Where the payload starts in the bytes; 0 if the value is shared. */
  public final byte payloadOffset;

  public final long writtenAt;

  /** When the entry is due for a refresh. Until then, a read only has to return the value. */
  public final long refreshAt;

  private final char versionHigh;
  private final int versionLow;

  /** This is not synchronized, since a lost count does no harm. */
  private byte hits;

  /** Makes an entry of weight 1 whose deadline is its refresh time. The version has 48 bits. */
  public Entry(
      @Nullable Object held, int payloadOffset, long writtenAt, long refreshAt, long version) {
    this.held = held;
    this.payloadOffset = (byte) payloadOffset;
    this.writtenAt = writtenAt;
    this.refreshAt = refreshAt;
    this.versionHigh = (char) (version >>> Integer.SIZE);
    this.versionLow = (int) version;
  }

  private Entry(Entry<V> original) {
    this(
        original.held,
        original.payloadOffset,
        original.writtenAt,
        original.refreshAt,
        original.version());
    hits = original.hits;
  }

  /** Returns an entry like this one, with a deadline and a weight of its own. */
  public final Entry<V> with(long deadline, int weight) {
    return deadline == deadline() && weight == weight()
        ? this
        : new Detailed<>(this, deadline, weight);
  }

  public long deadline() {
    return refreshAt;
  }

  public int weight() {
    return 1;
  }

  public final long version() {
    return (long) versionHigh << Integer.SIZE | Integer.toUnsignedLong(versionLow);
  }

  public final boolean hasValue() {
    return held != null;
  }

  /** Returns false once the count has stopped. */
  final boolean countHit() {
    byte counted = hits;
    if (counted < MAX_HITS) {
      hits = (byte) (counted + 1);
    }
    return counted < MAX_HITS;
  }

  public final int hits() {
    return hits;
  }

  public final void inheritHits(int counted) {
    hits = (byte) counted;
  }

  private static final class Detailed<V> extends Entry<V> {
    private final long deadline;
    private final int weight;

    Detailed(Entry<V> original, long deadline, int weight) {
      super(original);
      this.deadline = deadline;
      this.weight = weight;
    }

    @Override
    public long deadline() {
      return deadline;
    }

    @Override
    public int weight() {
      return weight;
    }
  }
}
