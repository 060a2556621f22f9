package io.tieredcache.spring;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;

/**
 * Where an asynchronous call goes on once Redis has answered. A method may block before it returns
 * its future, and Spring's evictions do, so that cannot be one of the engine's threads.
 */
final class Workers implements AutoCloseable {
  private static final int MAX_THREADS = 512;

  private final ExecutorService pool;
  private final Supplier<TaskDecorator> decorator;

  Workers(@Nullable ClassLoader classLoader, Supplier<TaskDecorator> decorator) {
    this.decorator = decorator;
    AtomicInteger count = new AtomicInteger();
    pool =
        new ThreadPoolExecutor(
            0,
            MAX_THREADS,
            30,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            task -> {
              // It must not inherit the tenant of whichever caller caused it to start.
              Thread thread =
                  new Thread(
                      null, task, "tiered-cache-spring-" + count.incrementAndGet(), 0, false);
              thread.setDaemon(true);
              thread.setContextClassLoader(classLoader);
              return thread;
            },
            (refused, executor) -> refused.run());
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
    Executor context = contextForOneTask();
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
    pool.shutdown();
  }
}
