package io.tieredcache.internal.cache;

import io.tieredcache.adapter.LoadScope;
import io.tieredcache.adapter.Span;
import io.tieredcache.internal.origin.LoadPermit;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** On whose behalf a call runs. As an executor, it runs the call's steps. */
public sealed interface Caller extends Executor permits BlockingCaller, Caller.Async {
  /** Returns the caller's context, for work that outlives the call. */
  Executor context();

  /** Returns what the caller was inside of when it made the call. */
  LoadScope scope();

  /** Returns the span in which the caller made the call. */
  Span span();

  /** Returns the permit of the load whose loader made the call, if one did. */
  default @Nullable LoadPermit enclosingLoad() {
    return LoadPermit.innermostOf(scope());
  }

  /** Returns whether a thread waits for the call, and runs its steps. */
  default boolean isBlocking() {
    return this instanceof BlockingCaller;
  }

  /** Returns whether the caller has stopped waiting, so that its loader must not run any more. */
  default boolean isGone() {
    return false;
  }

  /** A caller for which no thread waits. */
  record Async(Executor steps, Executor context, LoadScope scope, Span span) implements Caller {
    @Override
    public void execute(Runnable step) {
      steps.execute(span.around(step));
    }
  }
}
