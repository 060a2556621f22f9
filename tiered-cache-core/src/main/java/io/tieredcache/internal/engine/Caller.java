package io.tieredcache.internal.engine;

import io.tieredcache.internal.origin.Turn;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** On whose behalf a call runs. As an executor it runs the call's steps. */
interface Caller extends Executor {

  /** Runs a loader, in the caller's context. */
  void runLoader(boolean blocking, Runnable task);

  /** Returns the caller's context, for work that outlives the call. */
  Executor context();

  /** Returns the load whose loader made the call, if one did so on its own thread. */
  @Nullable Turn enclosingLoad();

  /** Returns the thread that waits for the call, if one does. */
  default @Nullable Thread thread() {
    return null;
  }

  /** Returns whether the caller has stopped waiting, so that its loader must not run any more. */
  default boolean isGone() {
    return false;
  }

  /** A caller for which no thread waits. */
  record Detached(Node node, Executor context, @Nullable Turn enclosingLoad) implements Caller {
    @Override
    public void execute(Runnable step) {
      node.steps.execute(step);
    }

    @Override
    public void runLoader(boolean blocking, Runnable task) {
      (blocking ? node.background : node.steps).execute(task);
    }
  }
}
