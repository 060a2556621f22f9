package io.tieredcache.internal.sync;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import java.util.BitSet;

/**
 * A set of change numbers in bounded space. If they are too scattered, it also holds those between
 * them. Every node adds and removes each change's number, so the recent ones are kept as bits.
 */
final class NumberSet {
  private static final int MAX_RANGES = 4096;
  private static final int RECENT_NUMBERS = 1 << 16;

  private final RangeSet<Long> older = TreeRangeSet.create();
  private final BitSet recent = new BitSet();
  private long firstRecent;

  void add(long number) {
    if (number - firstRecent >= RECENT_NUMBERS) {
      moveRecentToOlder();
      firstRecent = number;
    }
    if (number >= firstRecent) {
      recent.set((int) (number - firstRecent));
    } else {
      addAll(number, number + 1);
    }
  }

  void addAll(long first, long end) {
    older.add(Range.closedOpen(first, end));
    if (older.asRanges().size() > MAX_RANGES) {
      older.add(older.span());
    }
  }

  void remove(long number) {
    if (number >= firstRecent && number - firstRecent < RECENT_NUMBERS) {
      recent.clear((int) (number - firstRecent));
    }
    if (!older.isEmpty()) {
      older.remove(Range.closedOpen(number, number + 1));
    }
  }

  /** Returns a copy of the set. */
  RangeSet<Long> toRanges() {
    moveRecentToOlder();
    return TreeRangeSet.create(older);
  }

  private void moveRecentToOlder() {
    for (int first = recent.nextSetBit(0), end; first >= 0; first = recent.nextSetBit(end)) {
      end = recent.nextClearBit(first);
      addAll(firstRecent + first, firstRecent + end);
    }
    recent.clear();
  }
}
