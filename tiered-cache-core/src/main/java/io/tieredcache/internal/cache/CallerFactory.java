package io.tieredcache.internal.cache;

import io.tieredcache.adapter.LoadScope;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** Makes the {@link Caller}s of one cache. */
public final class CallerFactory {
  private final CacheState cache;
  private final Executor steps;
  private final Supplier<Executor> context;

  /**
   * Creates a factory.
   *
   * @param context captures the current thread's context, as an executor that runs a task in it
   */
  public CallerFactory(CacheState cache, Executor steps, Supplier<Executor> context) {
    this.cache = cache;
    this.steps = steps;
    this.context = context;
  }

  /** Returns the caller for a call that this thread will wait for. */
  public BlockingCaller blocking() {
    return new BlockingCaller(cache, steps, context);
  }

  /** Returns the caller for a call that this thread only starts. */
  public Caller async() {
    return new Caller.Async(steps, context.get(), LoadScope.current());
  }

  /** Returns the caller for work that nobody waits for. */
  public Caller background(Executor captured) {
    return new Caller.Async(steps, captured, LoadScope.NONE);
  }

  public Executor captureContext() {
    return context.get();
  }
}
