package io.tieredcache.benchmarks.chaos;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.tieredcache.spi.Timekeeper;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;

/** A node's clock, which can run fast or slow and jump ahead, and the error of its wall clock. */
final class SkewedClock implements Timekeeper {
  static final double SLOWEST = 0.7;
  static final double FASTEST = 1.5;

  private final ScheduledExecutorService timers =
      Executors.newSingleThreadScheduledExecutor(
          new ThreadFactoryBuilder().setDaemon(true).setNameFormat("skewed-clock").build());

  /** Replaced as a whole, so that a hit reads the clock without a lock. */
  private record Skew(long realBase, long base, double rate, long wallOffsetMillis) {
    long readingAt(long real) {
      return base + (long) ((real - realBase) * rate);
    }
  }

  private volatile Skew skew = new Skew(System.nanoTime(), 0, 1, 0);

  /** The jump must be longer than this call, or the clock could step back. */
  void skew(double rate, long jumpMillis, long wallOffsetMillis) {
    long real = System.nanoTime();
    long base = skew.readingAt(real) + jumpMillis * Entry.MILLISECOND;
    skew = new Skew(real, base, rate, wallOffsetMillis);
  }

  long wallOffsetMillis() {
    return skew.wallOffsetMillis();
  }

  @Override
  public long nanoTime() {
    return skew.readingAt(System.nanoTime());
  }

  @Override
  public void schedule(Runnable task, Duration delay) {
    timers.schedule(task, (long) (delay.toNanos() / skew.rate()), NANOSECONDS);
  }
}
