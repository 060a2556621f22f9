package io.tieredcache.adapter;

import io.tieredcache.internal.runtime.Threads;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The thread pools of adapters. Their threads are daemons that inherit no thread-local, have the
 * given context class loader, and end after half a minute without work.
 */
public final class Pools {
  private static final long IDLE_SECONDS = 30;

  private Pools() {}

  /** Returns a pool without a queue. When it is full or shut down, the submitter runs the task. */
  public static ExecutorService elastic(String role, @Nullable ClassLoader loader, int maxThreads) {
    return new ThreadPoolExecutor(
        0,
        maxThreads,
        IDLE_SECONDS,
        TimeUnit.SECONDS,
        new SynchronousQueue<>(),
        Threads.factory(role, loader),
        (refused, pool) -> refused.run());
  }

  /** Returns a pool that throws {@link RejectedExecutionException} when its queue is full. */
  public static ExecutorService queued(
      String role, @Nullable ClassLoader loader, int threads, int maxQueued) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            threads,
            threads,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(maxQueued),
            Threads.factory(role, loader));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  /** Returns one thread for timers and serial work. Once it is shut down, it discards tasks. */
  public static ScheduledExecutorService timer(String role, @Nullable ClassLoader loader) {
    ScheduledThreadPoolExecutor timer =
        new ScheduledThreadPoolExecutor(
            1, Threads.factory(role, loader), new ThreadPoolExecutor.DiscardPolicy());
    timer.setRemoveOnCancelPolicy(true);
    timer.setKeepAliveTime(IDLE_SECONDS, TimeUnit.SECONDS);
    timer.allowCoreThreadTimeOut(true);
    return timer;
  }
}
