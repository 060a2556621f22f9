package io.tieredcache.adapter;

import io.tieredcache.TieredCache;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs calls of listeners in order and one at a time, without ever blocking the submitter. What a
 * call throws is logged. When the listeners fall too far behind, all waiting calls are dropped.
 */
public final class ListenerQueue implements Executor {
  private static final int MAX_QUEUED = 100_000;

  /** A backlog is run in parts, so that it does not starve the executor's other work. */
  private static final int BATCH = 1_000;

  private static final Logger log = LoggerFactory.getLogger(TieredCache.class);

  private final String subject;
  private final Executor executor;
  private final Runnable onDropped;

  // Guarded by this.
  private final Queue<Runnable> calls = new ArrayDeque<>();
  private boolean scheduled;
  private boolean warned;

  /**
   * Creates an empty queue.
   *
   * @param subject whose listeners these are, for the log
   * @param onDropped runs in place of the calls that were dropped
   */
  public ListenerQueue(String subject, Executor executor, Runnable onDropped) {
    this.subject = subject;
    this.executor = executor;
    this.onDropped = onDropped;
  }

  @Override
  public void execute(Runnable call) {
    synchronized (this) {
      if (calls.size() == MAX_QUEUED) {
        dropAll();
      }
      calls.add(call);
      if (scheduled) {
        return;
      }
      scheduled = true;
    }
    executor.execute(this::runBatch);
  }

  /** Runs a call on this thread, and logs what it throws. */
  public void runShielded(Runnable call) {
    try {
      call.run();
    } catch (RuntimeException | Error e) {
      log.warn("A listener of {} threw", subject, e);
    }
  }

  private void dropAll() {
    calls.clear();
    calls.add(onDropped);
    if (!warned) {
      warned = true;
      log.warn("The listeners of {} are {} events behind, and miss some", subject, MAX_QUEUED);
    }
  }

  private void runBatch() {
    for (int i = 0; i < BATCH; i++) {
      Runnable call = next();
      if (call == null) {
        return;
      }
      runShielded(call);
    }
    executor.execute(this::runBatch);
  }

  private synchronized @Nullable Runnable next() {
    scheduled = !calls.isEmpty();
    warned &= scheduled;
    return calls.poll();
  }
}
