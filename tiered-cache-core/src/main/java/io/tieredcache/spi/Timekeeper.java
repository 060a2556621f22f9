package io.tieredcache.spi;

import java.time.Duration;

/** A monotonic clock and its timers, which a test can replace with one fake. */
public interface Timekeeper {

  /** Returns nanoseconds since a fixed, arbitrary moment. */
  long nanoTime();

  /** Runs a short task once, after a delay. */
  void schedule(Runnable task, Duration delay);
}
