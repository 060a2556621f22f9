package io.tieredcache.internal.runtime;

import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * When and where the work of one node runs.
 *
 * @param steps runs the short steps of calls for which no thread waits
 * @param workers runs tasks that may block, on the manager's own threads
 * @param usersExecutor where the application wants its loaders and listeners to run, if anywhere
 */
public record Scheduler(
    Clock clock,
    RetryTimer retries,
    Executor steps,
    Executor workers,
    @Nullable Executor usersExecutor) {

  /** Runs user code that may block. If the user's executor refuses it, a worker runs it. */
  public void runUserCode(Runnable task) {
    Executor chosen = usersExecutor;
    // A worker submits it, since an executor may block or run the task on the submitting thread.
    workers.execute(chosen == null ? task : () -> Threads.run(chosen, task, Runnable::run));
  }
}
