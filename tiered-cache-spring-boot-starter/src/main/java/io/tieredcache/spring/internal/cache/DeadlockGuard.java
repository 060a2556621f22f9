package io.tieredcache.spring.internal.cache;

import io.tieredcache.adapter.LoadDeclined;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the {@code sync=true} methods of one cache from waiting for each other for ever.
 *
 * <p>A method holds its key while it runs. If it calls another, which waits for a key whose holder
 * in turn waits for the first, nobody moves. The holders can be on different nodes, so the cycle
 * cannot be seen from here. Instead, a call that could be part of one waits only briefly, and then
 * runs its own method. It goes on waiting while this node can see that the holder is at work.
 */
final class DeadlockGuard {
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private final WorkerPool workers;
  private final Map<Object, SyncCall> holders = new ConcurrentHashMap<>();

  DeadlockGuard(WorkerPool workers) {
    this.workers = workers;
  }

  /** Starts the call's load, and declines it if its wait may be part of a cycle. */
  <T extends @Nullable Object> CompletableFuture<T> guard(
      SyncCall call, Supplier<CompletableFuture<T>> load) {
    call.started.thenRun(() -> holders.putIfAbsent(call.miss.key, call));
    call.result.whenComplete((value, failure) -> holders.remove(call.miss.key, call));
    CompletableFuture<T> answer = load.get();

    // A call that came through the application's own pool has no visible caller, but may still be
    // from another method that holds its key.
    SyncCall holder = holders.get(call.miss.key);
    if (!answer.isDone()
        && (call.caller != null || (holder != null && holder.miss.method != call.miss.method))) {
      CompletableFuture<?> waited = CompletableFuture.anyOf(answer, call.started);
      countInCallers(call, 1);
      waited.whenComplete((value, failure) -> countInCallers(call, -1));
      checkLater(call.miss, waited, answer);
    }
    return answer;
  }

  private void checkLater(Miss miss, CompletableFuture<?> waited, CompletableFuture<?> answer) {
    Runnable check =
        () -> {
          SyncCall holder = holders.get(miss.key);
          if (holder != null && holder.miss.method == miss.method && holder.waitsBelow.get() == 0) {
            checkLater(miss, waited, answer);
          } else {
            answer.completeExceptionally(new CompletionException(new LoadDeclined()));
          }
        };
    Future<?> timer = workers.after(PATIENCE, check);
    waited.whenComplete((value, failure) -> timer.cancel(false));
  }

  private static void countInCallers(SyncCall call, int change) {
    for (SyncCall above = call.caller; above != null; above = above.caller) {
      above.waitsBelow.addAndGet(change);
    }
  }
}
