package io.tieredcache.internal.sync;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.ShardState;
import io.tieredcache.spi.Event;
import java.util.function.LongSupplier;

/**
 * Tracks which of a shard's numbers this node has applied, and which of those the bus has yet to
 * deliver. Guarded by the follower.
 */
final class Position {
  private static final int MAX_RANGES = 4096;
  private static final long NEVER = Long.MIN_VALUE;

  /** What this node knows of the changes that a new term lacks, from best to worst. */
  enum Loss {
    NONE_KNOWN,
    /** It has applied changes that the term may lack, and a replay can bring them back. */
    REPLAYABLE,
    /** Changes may be lost whose keys neither the bus nor this node knows any more. */
    UNTRACEABLE
  }

  private final LongSupplier clock;
  private long term;
  private long applied;

  private volatile Place place = new Place(0, 0);
  private volatile Place newest = place;

  /** The numbers beyond {@link #applied} that were applied out of order. */
  private final RangeSet<Long> ahead = TreeRangeSet.create();

  /** The numbers that the bus has not delivered. If Redis lost them, a replay might not help. */
  private NumberSet missingFromBus = new NumberSet();

  /** Those of {@link #lostTerm} that the last failover lost, and the bus has not delivered. */
  private RangeSet<Long> lost = TreeRangeSet.create();

  /** All of {@link #lostTerm} that the bus has not delivered, whether they were lost or not. */
  private RangeSet<Long> late = TreeRangeSet.create();

  private long lostTerm;
  private long lostTermChangedAt = NEVER;

  /** When this node last learnt of a change, in any term. An epoch that began later is safe. */
  private long changedAt = NEVER;

  /** The same, for the last term with numbers that the bus never delivered. */
  private long missingFromBusAt = NEVER;

  Position(LongSupplier clock) {
    this.clock = clock;
  }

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

  /** Returns the highest number that is applied, even after a gap. This needs no lock either. */
  Place newest() {
    return newest;
  }

  boolean has(long number) {
    return number <= applied || (!ahead.isEmpty() && ahead.contains(number));
  }

  /** Notes an applied number, and whether the bus should deliver an event for it later. */
  void add(long number, boolean expectsEvent) {
    markChanged();
    if (expectsEvent) {
      missingFromBus.add(number);
    }
    if (number == applied + 1) {
      skipTo(number);
    } else if (number > applied) {
      if (ahead.asRanges().size() >= MAX_RANGES) {
        ahead.clear(); // The log then applies them a second time.
      }
      ahead.add(only(number));
      updatePlaces();
    }
  }

  /** Notes that this node relies on the shard to hold some change, whatever its number. */
  void markChanged() {
    changedAt = clock.getAsLong();
  }

  /** Moves past numbers that the log no longer holds. */
  void skipLostEntries(long latest) {
    if (latest > applied) {
      markChanged();
      missingFromBus.addAll(applied + 1, latest + 1);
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
    updatePlaces();
  }

  private void updatePlaces() {
    place = new Place(term, applied);
    newest = ahead.isEmpty() ? place : new Place(term, ahead.span().upperEndpoint() - 1);
  }

  void onBusEvent(Event event) {
    if (event.term() == term) {
      missingFromBus.remove(event.number());
    } else if (event.term() == lostTerm) {
      lost.remove(only(event.number()));
      late.remove(only(event.number()));
    }
  }

  /** Notes that the bus has lost its past, so that no replay can bring what it delivered before. */
  void onBusRecreated() {
    if (term != 0) {
      missingFromBus.addAll(0, newest.number() + 1);
    }
  }

  /** Returns whether Redis lost a change that this node knows of and the bus has not delivered. */
  boolean hasLostChangeMissingFromBus() {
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
    RangeSet<Long> undelivered = missingFromBus.toRanges();
    // Events travel in batches, so after a failover the last ones have one more term to arrive.
    missingFromBusAt = late.isEmpty() ? missingFromBusAt : lostTermChangedAt;
    missingFromBusAt = inherited || undelivered.isEmpty() ? missingFromBusAt : changedAt;
    boolean continued = isContinuedBy(state);
    Range<Long> tail = Range.atLeast(continued ? state.survived() + 1 : 0);
    Loss loss = inherited ? lossByFailover(continued, tail) : lossByEpoch(state, askedAt);
    lost = inherited ? TreeRangeSet.create(undelivered.subRangeSet(tail)) : TreeRangeSet.create();
    late = undelivered;
    lostTerm = term;
    lostTermChangedAt = changedAt;
    missingFromBus = new NumberSet();
    ahead.remove(tail);
    applied = continued ? Math.min(applied, state.survived()) : state.latest();
    term = state.term();
    updatePlaces();
    markChanged();
    return loss;
  }

  private Loss lossByFailover(boolean continued, Range<Long> tail) {
    if (!lost.isEmpty() || (!continued && missingFromBusAt != NEVER)) {
      return Loss.UNTRACEABLE;
    }
    return term != 0 && (tail.contains(applied) || ahead.intersects(tail))
        ? Loss.REPLAYABLE
        : Loss.NONE_KNOWN;
  }

  /**
   * A new epoch holds nothing that an older change could have replaced. But a deposed primary takes
   * changes for a while, and those can be younger than its successor's epoch.
   */
  private Loss lossByEpoch(ShardState state, long askedAt) {
    long beganAt = askedAt - state.termAgeMillis();
    if (isOnSameServer(state) || changedAt < beganAt) {
      return Loss.NONE_KNOWN;
    }
    return missingFromBusAt < beganAt ? Loss.REPLAYABLE : Loss.UNTRACEABLE;
  }

  /** Returns whether the state's term is of the server that this position's was. */
  boolean isOnSameServer(ShardState state) {
    return state.term() >>> Integer.SIZE == term >>> Integer.SIZE;
  }

  private static Range<Long> only(long number) {
    return Range.closedOpen(number, number + 1);
  }
}
