package io.tieredcache.benchmarks.chaos;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import java.util.Set;

/** A set of moments. */
final class Spans {
  private final RangeSet<Long> ranges = TreeRangeSet.create();

  void add(long start, long end) {
    ranges.add(Range.closed(start, Math.max(start, end)));
  }

  boolean touches(long start, long end) {
    return ranges.intersects(Range.closed(start, Math.max(start, end)));
  }

  boolean covers(long start, long end) {
    return ranges.encloses(Range.closed(start, end));
  }

  Set<Range<Long>> asRanges() {
    return ranges.asRanges();
  }

  /** Returns the end of the last span that touches the given one, or 0 if none does. */
  long endOfOverlap(long start, long end) {
    if (!touches(start, end)) {
      return 0;
    }
    long last = ranges.subRangeSet(Range.closed(start, end)).span().upperEndpoint();
    Range<Long> span = ranges.rangeContaining(last);
    return span == null ? last : span.upperEndpoint();
  }

  /** Returns the first moment by which a gap of the given length has passed since the start. */
  long afterGap(long start, long length) {
    long from = start;
    for (long end; from < Entry.NEVER && (end = endOfOverlap(from, from + length)) != 0; ) {
      from = end + 1;
    }
    return from + length;
  }
}
