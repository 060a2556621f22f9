package io.tieredcache.spring;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the {@code sync=true} methods of one cache from waiting for each other for ever.
 *
 * <p>A method holds its key while it runs. If it calls another, which waits for a key whose holder
 * in turn waits for the first, nobody moves. The holders can be on different nodes, so the cycle
 * cannot be seen from here. Instead, a call that could be part of one waits only briefly, and then
 * runs its own method. It waits on while this node can see that the holder is at work.
 */
final class RunningMethods {
  private static final Duration PATIENCE = Duration.ofSeconds(2);
  private static final ThreadLocal<@Nullable Frame> current = new ThreadLocal<>();

  private final SpringCache cache;
  private final Map<Object, Frame> byKey = new ConcurrentHashMap<>();

  RunningMethods(SpringCache cache) {
    this.cache = cache;
  }

  /** Returns an executor whose tasks count as called by the method that this thread is in. */
  static Executor inheritingCaller(Executor executor) {
    Frame caller = current.get();
    return caller == null
        ? executor
        : task ->
            executor.execute(
                () -> {
                  Frame before = current.get();
                  current.set(caller);
                  try {
                    task.run();
                  } finally {
                    current.set(before);
                  }
                });
  }

  /** Call it on the caller's thread. */
  Frame frameOf(Miss miss, Callable<? extends CompletableFuture<?>> method) {
    return new Frame(miss, method);
  }

  /** One call of a method, and the calls that it was made from. */
  final class Frame {
    final Miss miss;
    final MethodRun run;

    private final @Nullable Frame caller = unfinished(current.get());

    /** Counts the calls below this one that are waiting for a key. */
    private final AtomicInteger waits = new AtomicInteger();

    private Frame(Miss miss, Callable<? extends CompletableFuture<?>> method) {
      this.miss = miss;
      this.run = new MethodRun(() -> enter(method));
    }

    private static @Nullable Frame unfinished(@Nullable Frame frame) {
      return frame == null || !frame.run.result.isDone() ? frame : unfinished(frame.caller);
    }

    private CompletableFuture<?> enter(Callable<? extends CompletableFuture<?>> method)
        throws Exception {
      byKey.putIfAbsent(miss.key(), this);
      run.result.whenComplete((value, failure) -> byKey.remove(miss.key(), this));
      Frame before = current.get();
      current.set(this);
      try {
        return method.call();
      } finally {
        current.set(before);
      }
    }

    /** Returns whether a method further up holds this key, so that waiting is certain to fail. */
    boolean isInsideOwnKey() {
      for (Frame above = caller; above != null; above = above.caller) {
        if (above.miss.cache() == cache && above.miss.key().equals(miss.key())) {
          return true;
        }
      }
      return false;
    }

    /**
     * Gives up a wait that may be part of a cycle. A call that came through the application's own
     * pool has no visible caller, but may still be from another method that holds its key.
     */
    void limitWait(CompletableFuture<?> answer, Runnable giveUp) {
      Frame holder = byKey.get(miss.key());
      if (answer.isDone() || (caller == null && (holder == null || isSameMethod(holder)))) {
        return;
      }
      CompletableFuture<?> waited = CompletableFuture.anyOf(answer, run.started);
      countInCallers(1);
      waited.whenComplete((value, failure) -> countInCallers(-1));
      checkLater(waited, giveUp);
    }

    private void checkLater(CompletableFuture<?> waited, Runnable giveUp) {
      Runnable check =
          () -> {
            Frame holder = byKey.get(miss.key());
            if (holder != null && isSameMethod(holder) && holder.waits.get() == 0) {
              checkLater(waited, giveUp);
            } else {
              giveUp.run();
            }
          };
      Future<?> timer = cache.workers.after(PATIENCE, check);
      waited.whenComplete((value, failure) -> timer.cancel(false));
    }

    private boolean isSameMethod(Frame other) {
      return other.miss.method() == miss.method();
    }

    private void countInCallers(int change) {
      for (Frame above = caller; above != null; above = above.caller) {
        above.waits.addAndGet(change);
      }
    }
  }
}
