package io.tieredcache.internal.runtime;

import com.google.common.base.Throwables;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.StoreException;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The few combinators that {@link CompletableFuture} lacks. */
public final class Futures {
  private Futures() {}

  public static CompletableFuture<Void> done() {
    return CompletableFuture.allOf();
  }

  public static CompletableFuture<Void> all(Collection<? extends CompletableFuture<?>> futures) {
    return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
  }

  /** Runs a step for each item, starting each on the executor once the one before has succeeded. */
  public static <T> CompletableFuture<Void> inTurn(
      List<T> items, Executor executor, Function<T, CompletableFuture<Void>> step) {
    if (items.isEmpty()) {
      return done();
    }
    CompletableFuture<Void> last = step.apply(items.get(0));
    for (T item : items.subList(1, items.size())) {
      last = last.thenComposeAsync(ignored -> step.apply(item), executor);
    }
    return last;
  }

  /** Fails with the refusal once the step has ended, adding to it any failure of the step. */
  public static <T> CompletableFuture<T> failAfter(
      CompletableFuture<?> step, RuntimeException refusal) {
    return step.handle(
        (result, failure) -> {
          if (failure != null) {
            refusal.addSuppressed(unwrap(failure));
          }
          throw refusal;
        });
  }

  /** Gives the source's outcome to the target. */
  public static <T extends @Nullable Object> void forward(
      CompletableFuture<T> source, CompletableFuture<T> target) {
    source.whenComplete((value, failure) -> settle(target, value, failure));
  }

  /**
   * Starts a call, and returns a future that a user may cancel or complete without harm. It takes
   * even a failure to start, and unless the call ends at once it completes on the executor.
   */
  public static <T extends @Nullable Object> CompletableFuture<T> detach(
      Supplier<CompletableFuture<T>> call, Executor executor) {
    CompletableFuture<T> detached = new CompletableFuture<>();
    try {
      CompletableFuture<T> started = call.get();
      if (started.isDone()) {
        forward(started, detached);
      } else {
        started.whenCompleteAsync((value, failure) -> settle(detached, value, failure), executor);
      }
    } catch (RuntimeException e) {
      detached.completeExceptionally(e);
    }
    return detached;
  }

  private static <T extends @Nullable Object> void settle(
      CompletableFuture<T> target, T value, @Nullable Throwable failure) {
    if (failure == null) {
      target.complete(value);
    } else {
      target.completeExceptionally(unwrap(failure));
    }
  }

  /** Waits, through interrupts, and throws the future's failure with this thread's stack. */
  @CanIgnoreReturnValue
  public static <T extends @Nullable Object> T await(CompletableFuture<T> future) {
    try {
      return future.join();
    } catch (CompletionException e) {
      Throwable cause = unwrap(e);
      if (cause instanceof StoreException) {
        throw new StoreException(String.valueOf(cause.getMessage()), cause);
      }
      Throwables.throwIfUnchecked(cause);
      throw e;
    }
  }

  /** Returns the failure that a dependent stage has wrapped. */
  public static Throwable unwrap(Throwable failure) {
    Throwable cause = failure.getCause();
    return failure instanceof CompletionException && cause != null ? cause : failure;
  }
}
