package io.tieredcache.spring.internal.cache;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.adapter.LoadScope;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;

/** One call of a {@code sync=true} method that has missed. Spring lets its method run only once. */
final class SyncCall implements LoadScope.Work {
  final Miss miss;

  /** Fails with nothing but {@link Failure}. */
  final CompletableFuture<@Nullable Object> result = new CompletableFuture<>();

  final CompletableFuture<Boolean> started = new CompletableFuture<>();

  /** The call from whose method this one was made, if that is known. */
  final @Nullable SyncCall caller = LoadScope.current().find(SyncCall.class, any -> true);

  /** Counts the calls below this one that are waiting for a key. */
  final AtomicInteger waitsBelow = new AtomicInteger();

  private final Callable<? extends CompletableFuture<?>> method;

  /** Call it on the caller's thread. */
  SyncCall(Miss miss, Callable<? extends CompletableFuture<?>> method) {
    this.miss = miss;
    this.method = method;
  }

  /** Runs the method on this thread. Returns false if it has been started before. */
  @CanIgnoreReturnValue
  boolean start() {
    boolean isFirst = started.complete(true);
    if (isFirst) {
      LoadScope.current().with(this).execute(() -> run(method, result));
    }
    return isFirst;
  }

  /** Runs a method, and completes the future with its value or a {@link Failure}. */
  @CanIgnoreReturnValue
  static CompletableFuture<@Nullable Object> run(
      Callable<? extends CompletableFuture<?>> method, CompletableFuture<@Nullable Object> result) {
    try {
      method
          .call()
          .thenAccept(result::complete)
          .exceptionally(
              wrapped -> {
                result.completeExceptionally(
                    new Failure(requireNonNullElse(wrapped.getCause(), wrapped)));
                return null;
              });
    } catch (Exception | Error e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      result.completeExceptionally(new Failure(e));
    }
    return result;
  }

  @Override
  public boolean isRunning() {
    return !result.isDone();
  }

  /** Returns whether a method further up holds this key, so that waiting for it would never end. */
  boolean isInsideOwnKey() {
    for (SyncCall above = caller; above != null; above = above.caller) {
      if (above.miss.store == miss.store && above.miss.key.equals(miss.key)) {
        return true;
      }
    }
    return false;
  }

  /** Tells what the method threw apart from what the cache throws. */
  static final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    Failure(Throwable thrown) {
      super(thrown.getClass().getName(), thrown, false, false);
    }

    /** Returns the exception without the wrapper that Spring's interceptor put around it. */
    Throwable original() {
      return getCause() instanceof ThrowableWrapper wrapper
          ? wrapper.getOriginal()
          : requireNonNull(getCause());
    }
  }
}
