package io.tieredcache.jcache;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.tieredcache.adapter.Pools;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** Runs a cache's deliveries in order, on one thread that exists only while there is work. */
final class Courier {
  private static final int MAX_QUEUED = 100_000;

  private final String subject;
  private final ScheduledExecutorService thread;
  private final AtomicInteger queued = new AtomicInteger();
  private final AtomicBoolean overflowing = new AtomicBoolean();

  Courier(String subject, ClassLoader classLoader) {
    this.subject = subject;
    thread = Pools.timer("events", classLoader);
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
