package io.tieredcache.jcache;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.tieredcache.spi.CacheAccess;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** Runs a cache's deliveries in order, on one thread that exists only while there is work. */
final class Courier {
  private static final int MAX_QUEUED = 100_000;

  private final String subject;
  private final ScheduledThreadPoolExecutor thread;
  private final AtomicInteger queued = new AtomicInteger();
  private final AtomicBoolean overflowing = new AtomicBoolean();

  Courier(String subject, ClassLoader classLoader) {
    this.subject = subject;
    thread =
        new ScheduledThreadPoolExecutor(
            1, CacheAccess.threads("events", classLoader), new ThreadPoolExecutor.DiscardPolicy());
    thread.setRemoveOnCancelPolicy(true);
    thread.setKeepAliveTime(30, SECONDS);
    thread.allowCoreThreadTimeOut(true);
  }

  void post(Runnable task) {
    if (queued.incrementAndGet() > MAX_QUEUED) {
      queued.decrementAndGet();
      if (!overflowing.getAndSet(true)) {
        Calls.log.warn("Listeners of {} are {} events behind, and miss some", subject, MAX_QUEUED);
      }
      return;
    }
    thread.execute(
        () -> {
          if (queued.decrementAndGet() == 0) {
            overflowing.set(false);
          }
          shielded(task);
        });
  }

  Future<?> postAfter(long millis, Runnable task) {
    return thread.schedule(() -> shielded(task), millis, MILLISECONDS);
  }

  /** Runs a task whose failure no caller is there to hear. */
  void shielded(Runnable task) {
    try {
      task.run();
    } catch (RuntimeException | Error e) {
      if (!thread.isShutdown()) {
        Calls.log.warn("An event of {} was not handled", subject, e);
      }
    }
  }

  void close() {
    thread.shutdownNow();
  }
}
