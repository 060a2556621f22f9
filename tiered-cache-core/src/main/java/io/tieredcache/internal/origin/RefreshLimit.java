package io.tieredcache.internal.origin;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;

/**
 * Bounds the background refreshes of all caches of a manager. They take places in the order of
 * their requests. Each cache bounds its own requests, and with that the queue.
 */
public final class RefreshLimit {
  private final int places;
  private final Executor executor;

  // Guarded by this.
  private final Queue<Runnable> waiting = new ArrayDeque<>();
  private int taken;

  public RefreshLimit(int places, Executor executor) {
    this.places = places;
    this.executor = executor;
  }

  /** Returns what one cache may take: half, so that an origin that hangs stops no other's. */
  public int placesPerCache() {
    return Math.max(1, places / 2);
  }

  /** Starts a refresh once it has a place, which it must {@link #release}. */
  public void acquire(Runnable refresh) {
    synchronized (this) {
      if (taken == places) {
        waiting.add(refresh);
        return;
      }
      taken++;
    }
    executor.execute(refresh);
  }

  public void release() {
    Runnable next;
    synchronized (this) {
      next = waiting.poll();
      taken -= next == null ? 1 : 0;
    }
    if (next != null) {
      executor.execute(next);
    }
  }
}
