package io.tieredcache.internal.origin;

import com.google.common.math.IntMath;
import io.tieredcache.internal.origin.LoadPermit.HiddenRead;
import io.tieredcache.internal.runtime.Clock;
import java.util.Collection;
import java.util.List;

/**
 * Ends the deadlock of loaders that read the cache from another thread or a later stage. The guard
 * cannot tell such a read from any caller's, so it waits for a place that its own loader holds.
 *
 * <p>When no query has ended for a second, loaders that may be waiting in this way lend their
 * places to the line, one at a time. If the origin is slow or hangs, that only probes it. If a
 * query comes back quickly, the origin is not what holds the others up, and all that have taken
 * several times as long lend theirs, up to a bound, since a part of the origin may hang. The relief
 * ends when the line is empty. If the loaders only wait for latches or locks, it begins after a
 * quarter of the load timeout.
 *
 * <p>It is used under its guard's lock.
 */
final class StallRelief {
  private static final long STALL_MILLIS = 1_000;

  /** A loader is suspect once it has run this many times as long as the quickest recent query. */
  private static final int SLOWNESS = 3;

  /** How many times the limit may be lent while some queries come back quickly. */
  private static final int MAX_LENT_LIMITS = 3;

  private final int places;
  private final long longestPatience;

  private boolean active;
  private boolean newestIsNext;
  private int lent;
  private long lentAt;
  private long progressAt;
  private long quickest;
  private long quickestAt = Long.MIN_VALUE / 2;

  StallRelief(int places, long loadTimeoutMillis) {
    this.places = places;
    this.longestPatience = loadTimeoutMillis / 4;
  }

  /**
   * Returns which end of the line to serve. A loader's read is among the newest after a burst, and
   * among the oldest under steady traffic, so both ends take turns.
   */
  boolean prefersNewest() {
    return active && newestIsNext;
  }

  void onAdmission(long now, boolean callersLeft) {
    newestIsNext = !newestIsNext;
    active &= callersLeft;
    progressAt = active ? progressAt : now;
  }

  void onAnswer(long now, long millis) {
    progressAt = now;
    if (millis <= quickest || now - quickestAt > STALL_MILLIS) {
      quickest = millis;
      quickestAt = now;
    }
  }

  void onLenderEnded() {
    lent--;
  }

  /** Returns the holders that must lend their places now, at most one for each waiting permit. */
  List<LoadPermit> chooseLenders(long now, Collection<LoadPermit> holders, int waiting) {
    long slow = Math.max(Clock.TICK_MILLIS, SLOWNESS * quickest);
    boolean stalled = now - progressAt >= Math.min(longestPatience, Math.max(STALL_MILLIS, slow));
    if (stalled && !active && isSuspicious(holders, now - progressAt)) {
      active = true;
      newestIsNext = true;
    }
    int bound = stalled ? places : IntMath.saturatedMultiply(MAX_LENT_LIMITS, places);
    int room = Math.max(bound - lent, now - lentAt >= STALL_MILLIS ? 1 : 0);
    List<LoadPermit> lenders =
        holders.stream()
            .filter(permit -> permit.hiddenRead() != HiddenRead.NO)
            .filter(permit -> stalled || now - permit.admittedAt > slow)
            .limit(active ? Math.min(room, stalled ? 1 : waiting) : 0)
            .toList();
    lent += lenders.size();
    lentAt = lenders.isEmpty() ? lentAt : now;
    return lenders;
  }

  private boolean isSuspicious(Collection<LoadPermit> holders, long stalledFor) {
    HiddenRead needed = stalledFor < longestPatience ? HiddenRead.LIKELY : HiddenRead.POSSIBLE;
    return holders.stream().anyMatch(permit -> permit.hiddenRead().compareTo(needed) >= 0);
  }
}
