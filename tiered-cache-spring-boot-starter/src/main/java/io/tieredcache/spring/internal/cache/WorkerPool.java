package io.tieredcache.spring.internal.cache;

import static java.util.Objects.requireNonNull;

import io.tieredcache.adapter.LoadScope;
import io.tieredcache.adapter.Pools;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.CompositeTaskDecorator;
import org.springframework.util.function.SingletonSupplier;

/**
 * Where an asynchronous call goes on once Redis has answered. A method may block before it returns
 * its future, and Spring's evictions do, so that cannot be one of the engine's threads.
 */
public final class WorkerPool implements AutoCloseable {
  private static final int MAX_THREADS = 512;

  private final Supplier<TaskDecorator> decorator;
  private final ScheduledExecutorService timer;
  private final ExecutorService pool;

  public WorkerPool(@Nullable ClassLoader classLoader, ObjectProvider<TaskDecorator> decorators) {
    decorator =
        SingletonSupplier.of(() -> new CompositeTaskDecorator(decorators.orderedStream().toList()));
    timer = Pools.timer("spring-timer", classLoader);
    pool = Pools.elastic("spring", classLoader, MAX_THREADS);
  }

  /** Runs a task on a worker after a delay, with no caller's context. */
  public Future<?> after(Duration delay, Runnable task) {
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
  public Executor forOneTask() {
    Executor context = contextForOneTask();
    LoadScope scope = LoadScope.current();
    return task -> pool.execute(() -> scope.execute(() -> context.execute(task)));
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
