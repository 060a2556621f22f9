package io.tieredcache.spring;

import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheOperationInvoker;

/**
 * One call of an annotated method. Spring stops at the first change that fails, but only one that
 * was tried is made good on reconnecting. So once the method has returned, failures wait until all
 * its annotations have had their turn.
 */
final class Call implements CacheOperationInvoker, AutoCloseable {
  private static final ThreadLocal<@Nullable Call> returning = new ThreadLocal<>();

  private final CacheOperationInvoker method;

  /** Null once the call is over. Only that thread touches the other fields. */
  private @Nullable Thread caller = Thread.currentThread();

  private boolean returned;
  private @Nullable RuntimeException failure;

  Call(CacheOperationInvoker method) {
    this.method = method;
  }

  @Override
  public @Nullable Object invoke() {
    Object result = method.invoke();
    if (Thread.currentThread().equals(caller) && !(result instanceof CompletionStage)) {
      returned = true;
      returning.set(this);
    }
    return result;
  }

  /** Makes a change, whose failure the call will throw as it closes. */
  static void attempt(Runnable change) {
    Call call = returning.get();
    try {
      change.run();
    } catch (RuntimeException e) {
      if (call == null) {
        throw e;
      }
      call.failure = call.failure == null ? e : call.failure;
    }
  }

  @Override
  public void close() {
    caller = null;
    if (returned) {
      returning.set(null); // Leaves nothing to leak, at a fraction of the cost of removing it.
    }
    if (failure != null) {
      throw failure;
    }
  }
}
