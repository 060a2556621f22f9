package io.tieredcache.internal.l1;

import java.util.List;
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
  public final int payloadOffset;

  /** Null if its record lists no tags. */
  public final @Nullable EntryTags tags;

  public final long writtenAt;

  /** When the entry is due for a refresh. Until then, a read only has to return the value. */
  public final long refreshAt;

  public final long deadline;
  public final long version;
  final int weight;

  /** Whether its record is so large that no node should fetch it unless a caller asks. */
  public final boolean isLarge;

  // These are not synchronized, since a lost count does no harm.
  private byte hits;
  private byte reportedHits;
  private byte lastReadInRound;

  public Entry(
      @Nullable Object held,
      int payloadOffset,
      long writtenAt,
      long refreshAt,
      long deadline,
      long version,
      int weight,
      boolean isLarge,
      @Nullable EntryTags tags) {
    this.tags = tags;
    this.isLarge = isLarge;
    this.held = held;
    this.payloadOffset = payloadOffset;
    this.writtenAt = writtenAt;
    this.refreshAt = refreshAt;
    this.deadline = deadline;
    this.version = version;
    this.weight = weight;
  }

  public Entry<V> retimed(long newRefreshAt, long newDeadline) {
    return new Entry<>(
        held, payloadOffset, writtenAt, newRefreshAt, newDeadline, version, weight, isLarge, tags);
  }

  /** Returns false once one of its tags has been invalidated. */
  public boolean isCurrent() {
    return tags == null || tags.isCurrent();
  }

  /** Returns the tags that a value inherits if it is reloaded or computed from this one. */
  public List<String> givenTags() {
    return tags == null ? List.of() : tags.given();
  }

  public boolean hasValue() {
    return held != null;
  }

  /** Returns whether this is one of the key's first hits in L1, or the first in this round. */
  boolean countHit(byte round) {
    byte counted = hits;
    if (counted < MAX_HITS) {
      hits = (byte) (counted + 1);
    }
    byte reported = reportedHits;
    if (reported < MAX_HITS) {
      reportedHits = (byte) (reported + 1);
    } else if (lastReadInRound != round) {
      lastReadInRound = round;
    } else {
      return false;
    }
    return true;
  }

  /**
   * Carries on the counts of the entry that a put replaces with this one. Halving the hits lets a
   * key cool down that is only written.
   */
  public void succeed(Entry<?> replaced) {
    hits = (byte) (replaced.hits / 2);
    reportedHits = replaced.reportedHits;
    lastReadInRound = replaced.lastReadInRound;
  }

  /**
   * Returns whether the entry was hit since the last call. It leaves the count, negated, in place
   * of the round. A hit alters one of the two, so this needs no field of its own.
   */
  boolean takeHits() {
    byte mark = (byte) -hits;
    boolean wasHit = mark != 0 && lastReadInRound != mark;
    lastReadInRound = mark;
    return wasHit;
  }

  public int hits() {
    return hits;
  }

  public void inheritHits(int counted) {
    hits = (byte) counted;
    reportedHits = hits;
  }
}
