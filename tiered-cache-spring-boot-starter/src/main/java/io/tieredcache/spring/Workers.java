package io.tieredcache.spring;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.CompositeTaskDecorator;
import org.springframework.util.function.SingletonSupplier;

/**
 * Where an asynchronous call goes on once Redis has answered. A method may block before it returns
 * its future, and Spring's evictions do, so that cannot be one of the engine's threads.
 */
final class Workers implements AutoCloseable {
  private static final int MAX_THREADS = 512;

  private final AtomicInteger threads = new AtomicInteger();
  private final @Nullable ClassLoader classLoader;
  private final Supplier<TaskDecorator> decorator;
  private final ScheduledThreadPoolExecutor timer;
  private final ExecutorService pool;

  Workers(ConfigurableListableBeanFactory beans) {
    classLoader = beans.getBeanClassLoader();
    decorator =
        SingletonSupplier.of(
            () ->
                new CompositeTaskDecorator(
                    beans.getBeanProvider(TaskDecorator.class).orderedStream().toList()));
    timer = new ScheduledThreadPoolExecutor(1, this::newThread, (refused, closed) -> {});
    timer.setRemoveOnCancelPolicy(true);
    pool =
        new ThreadPoolExecutor(
            0,
            MAX_THREADS,
            30,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            this::newThread,
            (refused, executor) -> refused.run());
  }

  /** A thread must not inherit the tenant of whichever caller caused it to start. */
  private Thread newThread(Runnable task) {
    Thread thread =
        new Thread(null, task, "tiered-cache-spring-" + threads.incrementAndGet(), 0, false);
    thread.setDaemon(true);
    thread.setContextClassLoader(classLoader);
    return thread;
  }

  /** Runs a task on a worker after a delay, with no caller's context. */
  Future<?> after(Duration delay, Runnable task) {
    return timer.schedule(() -> pool.execute(task), delay.toMillis(), TimeUnit.MILLISECONDS);
  }

  /** Captures this thread's context, in which the executor runs a task where it is given it. */
  Executor contextForOneTask() {
    AtomicReference<Runnable> slot = new AtomicReference<>();
    Runnable decorated = decorator.get().decorate(() -> requireNonNull(slot.get()).run());
    return task -> {
      slot.set(task);
      decorated.run();
    };
  }

  /** Captures this thread's context, in which the executor runs a task on a worker. */
  Executor forOneTask() {
    Executor context = RunningMethods.inheritingCaller(contextForOneTask());
    return task -> pool.execute(() -> context.execute(task));
  }

  /** Returns a future that is complete, or will be completed by a worker. */
  CompletableFuture<?> handOver(CompletableFuture<?> future) {
    return future.isDone()
        ? future
        : future.whenCompleteAsync((value, failure) -> {}, forOneTask());
  }

  @Override
  public void close() {
    timer.shutdownNow();
    pool.shutdown();
  }
}
