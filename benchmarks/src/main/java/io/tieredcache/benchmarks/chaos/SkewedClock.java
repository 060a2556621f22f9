package io.tieredcache.benchmarks.chaos;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.tieredcache.spi.Timekeeper;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;

/** A node's clock, which can run fast or slow and jump ahead, and the error of its wall clock. */
final class SkewedClock implements Timekeeper {
  private final ScheduledExecutorService timers =
      Executors.newSingleThreadScheduledExecutor(
          new ThreadFactoryBuilder().setDaemon(true).setNameFormat("skewed-clock").build());

  private long realBase = System.nanoTime();
  private long base;
  private volatile double rate = 1;
  private volatile long wallOffsetMillis;

  synchronized void skew(double newRate, long jumpMillis, long newWallOffsetMillis) {
    long real = System.nanoTime();
    base = readingAt(real) + jumpMillis * Entry.MILLISECOND;
    realBase = real;
    rate = newRate;
    wallOffsetMillis = newWallOffsetMillis;
  }

  long wallOffsetMillis() {
    return wallOffsetMillis;
  }

  @Override
  public synchronized long nanoTime() {
    return readingAt(System.nanoTime());
  }

  private long readingAt(long real) {
    return base + (long) ((real - realBase) * rate);
  }

  @Override
  public void schedule(Runnable task, Duration delay) {
    timers.schedule(task, (long) (delay.toNanos() / rate), NANOSECONDS);
  }
}
