package io.tieredcache.internal.sync;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.internal.runtime.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs one round at a time. All who ask during a round share the next, which starts after them. */
final class RoundScheduler {
  private final Supplier<CompletableFuture<Void>> round;
  private boolean running;
  private @Nullable CompletableFuture<Void> next;

  RoundScheduler(Supplier<CompletableFuture<Void>> round) {
    this.round = round;
  }

  synchronized boolean isRunning() {
    return running;
  }

  @CanIgnoreReturnValue
  CompletableFuture<Void> request() {
    CompletableFuture<Void> mine;
    synchronized (this) {
      if (running) {
        if (next == null) {
          next = new CompletableFuture<>();
        }
        return next;
      }
      running = true;
      mine = new CompletableFuture<>();
    }
    run(mine);
    return mine;
  }

  private void run(CompletableFuture<Void> result) {
    // Composed, so that a round which throws at once still ends.
    Futures.done()
        .thenCompose(ignored -> round.get())
        .whenComplete(
            (ignored, failure) -> {
              CompletableFuture<Void> waiting;
              synchronized (this) {
                waiting = next;
                next = null;
                running = waiting != null && failure == null;
              }
              if (failure == null) {
                if (waiting != null) {
                  run(waiting);
                }
                result.complete(null);
              } else {
                // Those who wait should not sit out a second deadline.
                if (waiting != null) {
                  waiting.completeExceptionally(failure);
                }
                result.completeExceptionally(failure);
              }
            });
  }
}
