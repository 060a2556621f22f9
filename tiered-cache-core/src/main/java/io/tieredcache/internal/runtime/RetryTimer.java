package io.tieredcache.internal.runtime;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Delays the next step of a call. Unlike other timers, it fires on closing, so nobody hangs. */
public final class RetryTimer {
  private static final long SHORTEST_MILLIS = 1;
  private static final long LONGEST_MILLIS = 50;

  private final Clock clock;
  private final Set<Runnable> pending = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;

  public RetryTimer(Clock clock) {
    this.clock = clock;
  }

  /** Runs the step after a pause that adds at most a quarter to the time waited so far. */
  public void retry(long waitedMillis, Runnable step) {
    pending.add(step);
    clock.after(
        Math.max(SHORTEST_MILLIS, Math.min(LONGEST_MILLIS, waitedMillis / 4)), () -> fire(step));
    if (closed) {
      fire(step);
    }
  }

  private void fire(Runnable step) {
    if (pending.remove(step)) {
      step.run();
    }
  }

  public void close() {
    closed = true;
    pending.forEach(this::fire);
  }
}
