package io.tieredcache.jcache.internal.event;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.adapter.LoadScope;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;

/**
 * Delivers the events of one key in the order of its changes, without holding a lock.
 *
 * <p>A call takes a ticket after it has read the entry and before it writes. A write succeeds only
 * if the entry is still as it was read, so the tickets of successful writes are in their order.
 *
 * <p>A call then waits for the earlier tickets, and runs the listeners itself. But an earlier
 * listener may be waiting for this very call. So a call that is made from a listener, loader or
 * processor does not wait, and any other waits only for a while. Its event is then delivered, still
 * in order, by the thread that has the earlier ticket.
 */
public final class EventSequencer {
  private final Duration patience;
  private final Executor deferred;

  /** Each key's last ticket. It goes by hash code, since the caller may change a key afterwards. */
  private final Map<Integer, CompletableFuture<?>> last = new ConcurrentHashMap<>();

  /**
   * Creates a sequencer.
   *
   * @param deferred runs a delivery whose caller has left, on the submitting thread
   */
  EventSequencer(Duration patience, Executor deferred) {
    this.patience = patience;
    this.deferred = deferred;
  }

  Ticket reserve(Object key) {
    return new Ticket(key.hashCode());
  }

  /** A place in the order of one key's events. It must be either delivered or cancelled. */
  public final class Ticket implements LoadScope.Work {
    private final int hash;
    private final CompletableFuture<Boolean> done = new CompletableFuture<>();
    private final CompletableFuture<?> earlier;

    private Ticket(int hash) {
      this.hash = hash;
      CompletableFuture<?> before = last.put(hash, done);
      earlier = before != null ? before : CompletableFuture.allOf();
    }

    public void cancel() {
      earlier.thenRun(this::finish);
    }

    void deliver(Runnable delivery) {
      if (earlier.isDone() || awaitEarlier()) {
        run(delivery);
      } else {
        earlier.thenRun(() -> deferred.execute(() -> run(delivery)));
      }
    }

    private boolean awaitEarlier() {
      if (LoadScope.current().find(LoadScope.Work.class, any -> true) != null) {
        return false;
      }
      try {
        Uninterruptibles.getUninterruptibly(earlier, patience);
        return true;
      } catch (TimeoutException | ExecutionException e) {
        return false;
      }
    }

    private void run(Runnable delivery) {
      try {
        LoadScope.current().with(this).execute(delivery);
      } finally {
        finish();
      }
    }

    private void finish() {
      last.remove(hash, done);
      done.complete(true);
    }

    @Override
    public boolean isRunning() {
      return !done.isDone();
    }
  }
}
