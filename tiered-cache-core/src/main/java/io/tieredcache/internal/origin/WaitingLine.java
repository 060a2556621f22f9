package io.tieredcache.internal.origin;

import static java.util.Comparator.comparing;

import java.util.Comparator;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The turns that wait for a place, by priority and then in the order of arrival. But once the
 * oldest has spent half its time on waiting, the newest goes first. Under lasting overload, every
 * query would otherwise start just before its deadline, and none would finish.
 *
 * <p>It is used under its guard's lock.
 */
final class WaitingLine {
  private static final Comparator<Turn> BY_PRIORITY = comparing(turn -> turn.priority);

  private final NavigableSet<Turn> oldestFirst =
      new TreeSet<>(BY_PRIORITY.thenComparingLong(turn -> turn.arrival));
  private final NavigableSet<Turn> newestFirst =
      new TreeSet<>(BY_PRIORITY.thenComparingLong(turn -> -turn.latestRequest));
  private long requests;

  int size() {
    return oldestFirst.size();
  }

  /** Returns whether anybody waits for one of the turns, as nobody does for a refresh. */
  boolean hasCallers() {
    return !oldestFirst.isEmpty() && oldestFirst.first().priority != Turn.Priority.REFRESH;
  }

  /** Adds a turn, which keeps its order of arrival if it has been in line before. */
  void add(Turn turn) {
    turn.latestRequest = ++requests;
    turn.arrival = turn.arrival == 0 ? turn.latestRequest : turn.arrival;
    oldestFirst.add(turn);
    newestFirst.add(turn);
  }

  void remove(Turn turn) {
    oldestFirst.remove(turn);
    newestFirst.remove(turn);
  }

  @Nullable Turn next(long now, boolean preferNewest) {
    if (oldestFirst.isEmpty()) {
      return null;
    }
    Turn oldest = oldestFirst.first();
    return preferNewest || now > oldest.halfTime ? newestFirst.first() : oldest;
  }
}
