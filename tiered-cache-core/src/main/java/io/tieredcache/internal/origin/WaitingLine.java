package io.tieredcache.internal.origin;

import static java.util.Comparator.comparing;

import java.util.Comparator;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The permits that wait for a place, by priority and then in the order of arrival. But once the
 * oldest has spent half its time on waiting, the newest goes first. Under lasting overload, every
 * query would otherwise start just before its deadline, and none would finish.
 *
 * <p>It is used under its guard's lock.
 */
final class WaitingLine {
  private static final Comparator<LoadPermit> BY_PRIORITY = comparing(permit -> permit.priority);

  private final NavigableSet<LoadPermit> oldestFirst =
      new TreeSet<>(BY_PRIORITY.thenComparingLong(permit -> permit.arrival));
  private final NavigableSet<LoadPermit> newestFirst =
      new TreeSet<>(BY_PRIORITY.thenComparingLong(permit -> -permit.latestRequest));
  private long requests;

  int size() {
    return oldestFirst.size();
  }

  /** Returns whether anybody waits for one of the permits, as nobody does for a refresh. */
  boolean hasCallers() {
    return !oldestFirst.isEmpty() && oldestFirst.first().priority != LoadPermit.Priority.REFRESH;
  }

  /** Adds a permit, which keeps its order of arrival if it has been in line before. */
  void add(LoadPermit permit) {
    permit.latestRequest = ++requests;
    permit.arrival = permit.arrival == 0 ? permit.latestRequest : permit.arrival;
    oldestFirst.add(permit);
    newestFirst.add(permit);
  }

  void remove(LoadPermit permit) {
    oldestFirst.remove(permit);
    newestFirst.remove(permit);
  }

  @Nullable LoadPermit next(long now, boolean preferNewest) {
    if (oldestFirst.isEmpty()) {
      return null;
    }
    LoadPermit oldest = oldestFirst.first();
    return preferNewest || now > oldest.halfTime ? newestFirst.first() : oldest;
  }
}
