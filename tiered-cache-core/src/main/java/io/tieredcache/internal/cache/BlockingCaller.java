package io.tieredcache.internal.cache;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.adapter.LoadScope;
import io.tieredcache.adapter.Span;
import io.tieredcache.internal.runtime.Futures;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A caller whose thread runs the call's steps while it waits, so that its loader sees its
 * transaction and thread-locals. It parks rather than holds a monitor, and so never pins a virtual
 * thread. Steps that arrive after it has left go to the manager's pool.
 */
public final class BlockingCaller implements Caller, LoadScope.Work {
  private final LocalCache<?, ?> cache;
  private final Thread thread = Thread.currentThread();
  private final LoadScope scope = LoadScope.current();
  private final Queue<Runnable> steps = new ConcurrentLinkedQueue<>();
  private final Span span;
  private volatile boolean gone;

  public BlockingCaller(LocalCache<?, ?> cache) {
    this.cache = cache;
    this.span = cache.trace.currentSpan();
  }

  @Override
  public void execute(Runnable step) {
    steps.add(step);
    if (gone) {
      passStepsToPool();
    } else {
      wake();
    }
  }

  @Override
  public Executor context() {
    return cache.context.get();
  }

  @Override
  public LoadScope scope() {
    return scope;
  }

  @Override
  public Span span() {
    return span;
  }

  @Override
  public boolean isGone() {
    return gone;
  }

  @Override
  public boolean isRunning() {
    return !gone;
  }

  /** Returns whether this is the caller's own thread, and it has been interrupted. */
  public boolean isInterruptedHere() {
    return Thread.currentThread() == thread && thread.isInterrupted();
  }

  /** Runs steps until the call ends, or until the thread is interrupted. */
  public <T extends @Nullable Object> T await(CompletableFuture<T> call) {
    if (scope.with(this).call(() -> runSteps(call, true))) {
      throw cache.interruptedException();
    }
    return Futures.await(call);
  }

  /** Runs steps until the call ends, since a change must not be left half done. */
  public <T extends @Nullable Object> T awaitUninterruptibly(CompletableFuture<T> call) {
    scope.with(this).execute(() -> runSteps(call, false));
    return Futures.await(call);
  }

  /** Returns whether an interrupt ended the wait. The thread keeps its interrupt either way. */
  @CanIgnoreReturnValue
  private boolean runSteps(CompletableFuture<?> call, boolean interruptible) {
    boolean interrupted = false;
    call.whenComplete((result, failure) -> wake());
    try {
      while (!call.isDone()) {
        Runnable step = steps.poll();
        if (step != null) {
          step.run();
        } else if (interruptible && thread.isInterrupted()) {
          return true;
        } else {
          interrupted |= !interruptible && Thread.interrupted();
          park(call);
        }
      }
      return false;
    } finally {
      gone = true;
      passStepsToPool();
      if (interrupted) {
        thread.interrupt();
      }
    }
  }

  /** Lets a fork-join pool make up for its blocked thread, which the call may depend on. */
  private void park(CompletableFuture<?> call) {
    if (!(thread instanceof ForkJoinWorkerThread)) {
      LockSupport.park(this);
      return;
    }
    try {
      ForkJoinPool.managedBlock(
          new ForkJoinPool.ManagedBlocker() {
            @Override
            public boolean block() {
              if (!isReleasable()) { // Starting a spare worker may have used up the wake-up.
                LockSupport.park(BlockingCaller.this);
              }
              return true;
            }

            @Override
            public boolean isReleasable() {
              return call.isDone() || !steps.isEmpty();
            }
          });
    } catch (InterruptedException e) {
      thread.interrupt();
    }
  }

  private void wake() {
    if (Thread.currentThread() != thread) {
      LockSupport.unpark(thread);
    }
  }

  private void passStepsToPool() {
    for (Runnable step = steps.poll(); step != null; step = steps.poll()) {
      cache.steps.execute(step);
    }
  }
}
