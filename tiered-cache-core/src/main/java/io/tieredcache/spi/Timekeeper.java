package io.tieredcache.spi;

import java.time.Duration;

/**
 * A manager's monotonic clock and timers. Any thread may call it. Tests can use {@code FakeTime}.
 */
public interface Timekeeper {

  /** Returns nanoseconds since a fixed, arbitrary moment. */
  long nanoTime();

  /** Runs a short task once, after a delay. The task does not block. */
  void schedule(Runnable task, Duration delay);
}
