package io.tieredcache.internal.runtime;

import io.tieredcache.spi.Timekeeper;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A node's monotonic time in milliseconds, and its timers. */
public final class Clock {
  /** How often periodic work is looked at. */
  public static final long TICK_MILLIS = 100;

  private static final Logger log = LoggerFactory.getLogger(Clock.class);

  private final Timekeeper timekeeper;
  private final long startNanos;
  private volatile boolean stopped;

  public Clock(Timekeeper timekeeper) {
    this.timekeeper = timekeeper;
    this.startNanos = timekeeper.nanoTime();
  }

  public long now() {
    return nanos() / 1_000_000;
  }

  public long nanos() {
    return timekeeper.nanoTime() - startNanos;
  }

  public void after(long millis, Runnable task) {
    timekeeper.schedule(task, Duration.ofMillis(millis));
  }

  /** Repeats a task until {@link #stop}. A pause of the JVM counts as a single tick. */
  public void everyTick(Runnable task) {
    after(
        TICK_MILLIS,
        () -> {
          if (stopped) {
            return;
          }
          everyTick(task);
          try {
            task.run();
          } catch (RuntimeException e) {
            log.error("Periodic work failed, and will run again", e);
          }
        });
  }

  public void stop() {
    stopped = true;
  }
}
