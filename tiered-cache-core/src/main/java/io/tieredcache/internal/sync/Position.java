package io.tieredcache.internal.sync;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import io.tieredcache.internal.store.ShardState;
import io.tieredcache.internal.store.SharedTier.Place;
import io.tieredcache.spi.Event;

/** Which of a shard's numbers this node has applied, and which the bus has yet to tell of. */
final class Position {
  private static final int MAX_RANGES = 4096;

  /** What this node knows of the changes that a new term lacks, from best to worst. */
  enum Loss {
    NONE_KNOWN,
    /** It has applied changes that the term may lack. A replay can name them. */
    SEEN,
    /** Changes may be lost that nothing can name any more. */
    UNTRACEABLE
  }

  private long term;
  private long applied;

  private volatile Place place = new Place(0, 0);

  /** Applied out of order, beyond {@link #applied}. */
  private final RangeSet<Long> ahead = TreeRangeSet.create();

  /** Known to exist, but not heard on the bus: if Redis lost them, a replay would not help. */
  private RangeSet<Long> unheard = TreeRangeSet.create();

  /** The unheard numbers that the last failover lost. */
  private RangeSet<Long> lost = TreeRangeSet.create();

  private long lostTerm;

  /** Whether an earlier term of this epoch left numbers unheard. An old snapshot may lack them. */
  private boolean unheardEarlier;

  /** When this node last learnt that a change of its own had got a number in this term. */
  private long wroteAt = Long.MIN_VALUE;

  long term() {
    return term;
  }

  /** Returns the number up to which everything is applied. */
  long applied() {
    return applied;
  }

  /** Returns the term and the applied number. Unlike the rest, this needs no lock. */
  Place place() {
    return place;
  }

  boolean has(long number) {
    return number <= applied || ahead.contains(number);
  }

  void add(long number, boolean awaitsEvent) {
    if (awaitsEvent) {
      expect(only(number));
    }
    if (number == applied + 1) {
      skipTo(number);
    } else if (number > applied) {
      if (ahead.asRanges().size() >= MAX_RANGES) {
        ahead.clear(); // The log then applies them a second time.
      }
      ahead.add(only(number));
    }
  }

  void wrote(long number, long now) {
    add(number, true);
    wroteAt = now;
  }

  /** Moves past numbers that the log no longer holds. */
  void giveUpOn(long latest) {
    if (latest > applied) {
      expect(Range.closedOpen(applied + 1, latest + 1));
      skipTo(latest);
    }
  }

  private void skipTo(long number) {
    applied = number;
    if (!ahead.isEmpty()) {
      Range<Long> next = ahead.rangeContaining(applied + 1);
      if (next != null) {
        applied = next.upperEndpoint() - 1;
      }
      ahead.remove(Range.lessThan(applied + 1));
    }
    place = new Place(term, applied);
  }

  private void expect(Range<Long> numbers) {
    unheard.add(numbers);
    if (unheard.asRanges().size() > MAX_RANGES) {
      unheard.add(unheard.span());
    }
  }

  void heard(Event event) {
    if (event.term() == term) {
      unheard.remove(only(event.number()));
    } else if (event.term() == lostTerm) {
      lost.remove(only(event.number()));
    }
  }

  /** Returns whether Redis lost a change that this node knows of and the bus has not told of. */
  boolean knowsOfUntoldLoss() {
    return !lost.isEmpty();
  }

  /** Returns whether the numbering of the state's term goes on from this position's. */
  boolean isContinuedBy(ShardState state) {
    return term != 0 && state.previousTerm() == term;
  }

  /**
   * Moves to a new term.
   *
   * @param askedAt a moment on this node's clock that is not after the poll
   */
  Loss enter(ShardState state, long askedAt) {
    boolean inherited = state.previousTerm() != 0;
    boolean continued = isContinuedBy(state);
    Range<Long> tail = Range.atLeast(continued ? state.survived() + 1 : 0);
    Loss loss = inherited ? lossByFailover(continued, tail) : lossByEpoch(state, askedAt);
    lost = continued ? TreeRangeSet.create(unheard.subRangeSet(tail)) : TreeRangeSet.create();
    lostTerm = term;
    unheardEarlier = inherited && (unheardEarlier || !unheard.isEmpty());
    unheard = TreeRangeSet.create();
    ahead.remove(tail);
    applied = continued ? Math.min(applied, state.survived()) : state.latest();
    term = state.term();
    place = new Place(term, applied);
    wroteAt = Long.MIN_VALUE;
    return loss;
  }

  private Loss lossByFailover(boolean continued, Range<Long> tail) {
    if (!lost.isEmpty() || (!continued && (!unheard.isEmpty() || unheardEarlier))) {
      return Loss.UNTRACEABLE;
    }
    return term != 0 && (tail.contains(applied) || ahead.intersects(tail))
        ? Loss.SEEN
        : Loss.NONE_KNOWN;
  }

  /**
   * A new epoch holds nothing that an older change could have replaced. But a deposed primary takes
   * changes for a while, and those can be younger than its successor's epoch.
   */
  private Loss lossByEpoch(ShardState state, long askedAt) {
    return serverOf(state.term()) != serverOf(term) && wroteAt >= askedAt - state.termAgeMillis()
        ? Loss.UNTRACEABLE
        : Loss.NONE_KNOWN;
  }

  private static long serverOf(long term) {
    return term >>> Integer.SIZE;
  }

  private static Range<Long> only(long number) {
    return Range.closedOpen(number, number + 1);
  }
}
