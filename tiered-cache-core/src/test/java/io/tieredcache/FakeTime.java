package io.tieredcache;

import io.tieredcache.spi.Timekeeper;
import java.time.Duration;
import java.util.Comparator;
import java.util.PriorityQueue;

/** A clock that moves only when told to, and runs the timers that fall due on the way. */
public final class FakeTime implements Timekeeper {
  private record Timer(long dueAt, long order, Runnable task) {}

  private final PriorityQueue<Timer> timers =
      new PriorityQueue<>(Comparator.comparingLong(Timer::dueAt).thenComparingLong(Timer::order));
  private long scheduled;
  private volatile long now;

  @Override
  public long nanoTime() {
    return now;
  }

  @Override
  public synchronized void schedule(Runnable task, Duration delay) {
    timers.add(new Timer(now + delay.toNanos(), scheduled++, task));
  }

  /** Lets time pass, running each timer on this thread at its own moment. */
  public void advance(Duration time) {
    long end = now + time.toNanos();
    for (Timer timer = nextUntil(end); timer != null; timer = nextUntil(end)) {
      timer.task().run();
    }
  }

  /** Moves the clock first and runs overdue timers afterwards, as a long pause of the JVM does. */
  public void jump(Duration time) {
    pause(time);
    advance(Duration.ZERO);
  }

  /** Moves the clock and runs no timer, as a JVM finds it when it has just woken. */
  public synchronized void pause(Duration time) {
    now += time.toNanos();
  }

  public synchronized boolean hasTimerWithin(Duration time) {
    return !timers.isEmpty() && timers.peek().dueAt() <= now + time.toNanos();
  }

  private synchronized Timer nextUntil(long end) {
    Timer next = timers.isEmpty() || timers.peek().dueAt() > end ? null : timers.poll();
    now = Math.max(now, next == null ? end : next.dueAt());
    return next;
  }
}
