package io.tieredcache.internal.engine;

import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A caller's captured context, as an executor that runs tasks in it on the current thread. */
record Context<C extends @Nullable Object>(C captured, BiConsumer<C, Runnable> runWith)
    implements Executor {
  static final Executor NONE = Runnable::run;

  @Override
  public void execute(Runnable task) {
    runWith.accept(captured, task);
  }
}
