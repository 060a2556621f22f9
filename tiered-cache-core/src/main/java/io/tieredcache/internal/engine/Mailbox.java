package io.tieredcache.internal.engine;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.internal.origin.Turn;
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
 * A blocked caller. Its thread runs the call's steps while it waits, so its loader sees its
 * transaction and thread-locals, and user code stays off the I/O threads. It parks rather than
 * holds a monitor, and so never pins a virtual thread.
 */
final class Mailbox implements Caller {
  private final Engine<?, ?> engine;
  private final Thread owner = Thread.currentThread();
  private final @Nullable Turn enclosingLoad = Turn.current();
  private final Queue<Runnable> steps = new ConcurrentLinkedQueue<>();
  private volatile boolean gone;

  Mailbox(Engine<?, ?> engine) {
    this.engine = engine;
  }

  @Override
  public void execute(Runnable step) {
    steps.add(step);
    if (gone) {
      handOver();
    } else {
      wake();
    }
  }

  @Override
  public void runLoader(boolean blocking, Runnable task) {
    execute(task);
  }

  @Override
  public Executor context() {
    return engine.context.get();
  }

  @Override
  public @Nullable Turn enclosingLoad() {
    return enclosingLoad;
  }

  @Override
  public Thread thread() {
    return owner;
  }

  @Override
  public boolean isGone() {
    return gone;
  }

  /** Runs steps until the call ends, or until the thread is interrupted. */
  <T extends @Nullable Object> T await(CompletableFuture<T> call) {
    if (serve(call, true)) {
      throw engine.interrupted();
    }
    return Futures.await(call);
  }

  /** Runs steps until the call ends. A change must not be left half done. */
  <T extends @Nullable Object> T awaitUninterruptibly(CompletableFuture<T> call) {
    serve(call, false);
    return Futures.await(call);
  }

  /** Returns whether an interrupt ended the wait. The thread keeps its interrupt either way. */
  @CanIgnoreReturnValue
  private boolean serve(CompletableFuture<?> call, boolean interruptible) {
    boolean interrupted = false;
    call.whenComplete((result, failure) -> wake());
    try {
      while (!call.isDone()) {
        Runnable step = steps.poll();
        if (step != null) {
          step.run();
        } else if (interruptible && owner.isInterrupted()) {
          return true;
        } else {
          interrupted |= !interruptible && Thread.interrupted();
          park(call);
        }
      }
      return false;
    } finally {
      gone = true;
      handOver();
      if (interrupted) {
        owner.interrupt();
      }
    }
  }

  /** Lets a fork-join pool make up for its blocked thread, which the call may depend on. */
  private void park(CompletableFuture<?> call) {
    if (!(owner instanceof ForkJoinWorkerThread)) {
      LockSupport.park(this);
      return;
    }
    try {
      ForkJoinPool.managedBlock(
          new ForkJoinPool.ManagedBlocker() {
            @Override
            public boolean block() {
              if (!isReleasable()) { // Starting a spare worker may have used up the wake-up.
                LockSupport.park(Mailbox.this);
              }
              return true;
            }

            @Override
            public boolean isReleasable() {
              return call.isDone() || !steps.isEmpty();
            }
          });
    } catch (InterruptedException e) {
      owner.interrupt();
    }
  }

  private void wake() {
    if (Thread.currentThread() != owner) {
      LockSupport.unpark(owner);
    }
  }

  private void handOver() {
    for (Runnable step = steps.poll(); step != null; step = steps.poll()) {
      engine.node.steps.execute(step);
    }
  }
}
