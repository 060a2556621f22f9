package io.tieredcache.spring;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;

/** One call of a {@code sync=true} method. Spring's chain of advice can run only once. */
final class MethodRun {
  /** Fails with nothing but {@link Failure}. */
  final CompletableFuture<@Nullable Object> result = new CompletableFuture<>();

  final CompletableFuture<Boolean> started = new CompletableFuture<>();

  private final Callable<? extends CompletableFuture<?>> method;

  MethodRun(Callable<? extends CompletableFuture<?>> method) {
    this.method = method;
  }

  /** Runs the method on this thread. Returns false if it has been started before. */
  @CanIgnoreReturnValue
  boolean start() {
    if (!started.complete(true)) {
      return false;
    }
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
    return true;
  }

  /** Carries what the method threw, apart from what the cache throws. */
  static final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    Failure(Throwable thrown) {
      super(thrown.getClass().getName(), thrown, false, false);
    }

    Throwable thrown() {
      return requireNonNull(getCause());
    }

    /** Returns the exception without the wrapper that Spring's interceptor put around it. */
    Throwable original() {
      return thrown() instanceof ThrowableWrapper wrapper ? wrapper.getOriginal() : thrown();
    }
  }
}
