package io.tieredcache.internal.engine;

import io.tieredcache.internal.runtime.Clock;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Timers that a caller waits for. Unlike others they fire on closing, so that nobody hangs. */
final class Pauses {
  private static final long SHORTEST_MILLIS = 1;
  private static final long LONGEST_MILLIS = 50;

  private final Clock clock;
  private final Set<Runnable> pending = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;

  Pauses(Clock clock) {
    this.clock = clock;
  }

  /** Returns how long to wait before asking again, which adds a quarter at most to the wait. */
  static long after(long waitedMillis) {
    return Math.max(SHORTEST_MILLIS, Math.min(LONGEST_MILLIS, waitedMillis / 4));
  }

  void add(long millis, Runnable step) {
    pending.add(step);
    clock.after(millis, () -> fire(step));
    if (closed) {
      fire(step);
    }
  }

  private void fire(Runnable step) {
    if (pending.remove(step)) {
      step.run();
    }
  }

  void close() {
    closed = true;
    pending.forEach(this::fire);
  }
}
