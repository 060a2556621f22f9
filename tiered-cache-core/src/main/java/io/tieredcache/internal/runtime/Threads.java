package io.tieredcache.internal.runtime;

import static com.google.common.util.concurrent.Futures.getUnchecked;
import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.spi.Timekeeper;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The threads of one node. Once it is closed, tasks run on the thread that submits them. */
public final class Threads implements Timekeeper, AutoCloseable {
  private final Set<Thread> started = ConcurrentHashMap.newKeySet();
  private final AtomicInteger count = new AtomicInteger();
  private final ClassLoader classLoader;
  private final ScheduledExecutorService timers;
  private final ExecutorService blocking;
  private final ExecutorService steps;

  public Threads(ClassLoader classLoader) {
    this.classLoader = classLoader;
    timers = new ScheduledThreadPoolExecutor(1, task -> adopt("timer", newThread(task)));
    blocking = Executors.newCachedThreadPool(task -> adopt("worker", newThread(task)));
    steps =
        new ForkJoinPool(
            Math.max(2, Runtime.getRuntime().availableProcessors()),
            pool -> adopt("async", newWorker(pool)),
            null,
            true);
  }

  /** Makes daemon threads for an adapter's pool, which take nothing over from their creator. */
  public static ThreadFactory factory(String role, @Nullable ClassLoader classLoader) {
    AtomicInteger count = new AtomicInteger();
    return task -> prepare(newThread(task), role + "-" + count.incrementAndGet(), classLoader);
  }

  private static <T extends Thread> T prepare(T thread, String name, @Nullable ClassLoader loader) {
    thread.setName("tiered-cache-" + name);
    thread.setDaemon(true);
    thread.setContextClassLoader(loader);
    return thread;
  }

  /** A pooled thread must not inherit the tenant of whichever caller caused it to start. */
  private static Thread newThread(Runnable task) {
    return new Thread(null, task, "", 0, false);
  }

  /** Java 17 lets a worker decline to inherit only if a thread with nothing to pass on makes it. */
  private static ForkJoinWorkerThread newWorker(ForkJoinPool pool) {
    FutureTask<ForkJoinWorkerThread> worker =
        new FutureTask<>(() -> new ForkJoinWorkerThread(pool) {});
    newThread(worker).start();
    return requireNonNull(getUnchecked(worker));
  }

  private <T extends Thread> T adopt(String role, T thread) {
    started.removeIf(old -> old.getState() == Thread.State.TERMINATED);
    started.add(thread);
    return prepare(thread, role + "-" + count.incrementAndGet(), classLoader);
  }

  /** Runs a task that may block. Whoever submits such tasks bounds their number. */
  public void runBlocking(Runnable task) {
    run(blocking, task, Runnable::run);
  }

  /** Runs a short step of an asynchronous call. */
  public void runStep(Runnable task) {
    run(steps, task, Runnable::run);
  }

  /** Runs a task on the executor, or the other if that refuses, so that nobody waits in vain. */
  public static void run(Executor executor, Runnable task, Executor otherwise) {
    try {
      executor.execute(task);
    } catch (RejectedExecutionException e) {
      otherwise.execute(task);
    }
  }

  @Override
  public long nanoTime() {
    return System.nanoTime();
  }

  @Override
  public void schedule(Runnable task, Duration delay) {
    try {
      timers.schedule(task, delay.toMillis(), TimeUnit.MILLISECONDS);
    } catch (RejectedExecutionException closed) {
      // Whatever waited for this timer is failed by the closing node.
    }
  }

  @Override
  public void close() {
    timers.shutdownNow();
    blocking.shutdownNow();
    steps.shutdown();
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(5);
    for (Thread thread : started) {
      if (thread != Thread.currentThread()) {
        Uninterruptibles.joinUninterruptibly(
            thread, deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
      }
    }
  }
}
