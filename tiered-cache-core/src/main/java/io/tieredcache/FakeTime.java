package io.tieredcache;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.math.LongMath;
import io.tieredcache.spi.Timekeeper;
import java.time.Duration;
import java.util.Comparator;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * A clock for tests, which moves only when it is told to. Pass it to {@link
 * ManagerBuilder#timekeeper}, and a test of expiry needs no sleep.
 *
 * <p>It drives a manager's own times: expiry, backups, refreshes and load timeouts. Rate limits and
 * the circuit breaker run in real time. It does not move the clocks of Redis and Kafka, so a record
 * in a real Redis still expires in real time. Test expiry on a manager without Redis.
 *
 * <p>Timers run on the thread that moves the clock. A refresh that they start runs on the manager's
 * executor, and may end later. Any thread may read the clock, but only one at a time should move
 * it.
 */
public final class FakeTime implements Timekeeper {
  private record Timer(long dueAt, long order, Runnable task) {}

  private final PriorityQueue<Timer> timers =
      new PriorityQueue<>(Comparator.comparingLong(Timer::dueAt).thenComparingLong(Timer::order));
  private long scheduled;
  private volatile long now;

  /** Creates a clock that stands at zero. */
  public FakeTime() {}

  @Override
  public long nanoTime() {
    return now;
  }

  @Override
  public synchronized void schedule(Runnable task, Duration delay) {
    timers.add(new Timer(delay.isNegative() ? now : after(delay), scheduled++, task));
  }

  /**
   * Lets time pass, and runs each timer at its own moment. A manager has ten timers a second, so
   * {@link #jump} is quicker for days.
   *
   * @throws IllegalArgumentException if the time is negative
   */
  public void advance(Duration time) {
    long end = after(time);
    for (Timer timer = nextUntil(end); timer != null; timer = nextUntil(end)) {
      timer.task().run();
    }
  }

  /** Moves the clock in one step, and then runs the timers that are overdue. */
  public void jump(Duration time) {
    pause(time);
    advance(Duration.ZERO);
  }

  /** Moves the clock and runs no timer, like a JVM that has just woken from a long pause. */
  public synchronized void pause(Duration time) {
    now = after(time);
  }

  /**
   * Returns whether a timer is due within the time. A test can wait for another thread to set one.
   */
  public synchronized boolean hasTimerWithin(Duration time) {
    return !timers.isEmpty() && timers.peek().dueAt() <= after(time);
  }

  private long after(Duration time) {
    if (time.isNegative()) {
      throw new IllegalArgumentException("time must not be negative, but was " + time);
    }
    return LongMath.saturatedAdd(now, NANOSECONDS.convert(time));
  }

  private synchronized @Nullable Timer nextUntil(long end) {
    Timer next = timers.isEmpty() || timers.peek().dueAt() > end ? null : timers.poll();
    now = Math.max(now, next == null ? end : next.dueAt());
    return next;
  }
}
