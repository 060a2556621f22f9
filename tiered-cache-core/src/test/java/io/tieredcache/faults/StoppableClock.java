package io.tieredcache.faults;

import io.tieredcache.spi.Timekeeper;
import java.time.Duration;
import java.util.Comparator;
import java.util.Queue;
import java.util.concurrent.Executors;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * A node's clock, which runs by itself until a test stops it. The test then grants exactly the
 * promised time, and can wait for the servers as long as the machine needs: whatever the node had
 * not begun by then, it never does.
 */
final class StoppableClock implements Timekeeper, AutoCloseable {
  private static final Duration STEP = Duration.ofMillis(10);

  private record Timer(long dueAt, Runnable task) {}

  private final Queue<Timer> timers =
      new PriorityBlockingQueue<>(16, Comparator.comparingLong(Timer::dueAt));
  private final ScheduledExecutorService driver = Executors.newSingleThreadScheduledExecutor();
  private volatile long now;
  private boolean stopped;

  StoppableClock() {
    driver.scheduleWithFixedDelay(this::step, 0, STEP.toMillis(), TimeUnit.MILLISECONDS);
  }

  private synchronized void step() {
    if (!stopped) {
      advance(STEP);
    }
  }

  synchronized void stop() {
    stopped = true;
  }

  synchronized void resume() {
    stopped = false;
  }

  /** Lets time pass, and runs each timer on this thread at its own moment. */
  synchronized void advance(Duration time) {
    long end = now + time.toNanos();
    while (!timers.isEmpty() && timers.element().dueAt() <= end) {
      Timer next = timers.remove();
      now = Math.max(now, next.dueAt());
      next.task().run();
    }
    now = end;
  }

  @Override
  public long nanoTime() {
    return now;
  }

  @Override
  public void schedule(Runnable task, Duration delay) {
    timers.add(new Timer(now + delay.toNanos(), task));
  }

  @Override
  public void close() {
    driver.shutdownNow();
  }
}
