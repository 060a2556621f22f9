package io.tieredcache.internal.origin;

import io.tieredcache.LoadException;
import io.tieredcache.adapter.LoadScope;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One origin query's permit from its {@link OriginGuard}. It waits in line, holds one of the
 * limited places while the query runs, and then frees it.
 */
public final class LoadPermit implements LoadScope.Work {

  /** Who needs the query. Waiting permits go in this order. */
  public enum Priority {
    /** The loader of another query, of any cache. */
    LOADER,
    CALLER,
    REFRESH
  }

  /** How a query ended. */
  public enum Outcome {
    /** With values, or with an exception that is no outage. */
    ANSWERED,
    OUTAGE,
    /** With an outage, because a cache refused a read that its loader made. */
    REFUSED_INSIDE,
    /** It says nothing about the origin. */
    ABANDONED
  }

  enum State {
    WAITING,
    HOLDS_PLACE,
    /** Still running, but its place has gone to a waiting permit; see {@link StallRelief}. */
    LENT_PLACE,
    ENDED
  }

  /** How likely a loader is to be waiting for a read that it made on another thread. */
  enum HiddenRead {
    /** Its thread runs, sleeps or reads a socket. */
    NO,
    /** Its thread waits for a latch, a lock or a queue, as it does for a connection pool. */
    POSSIBLE,
    /** It is asynchronous, or its thread waits for another thread's result. */
    LIKELY
  }

  /** Completes when the query has a place, or fails with {@link LoadException}. */
  public final CompletableFuture<Void> granted = new CompletableFuture<>();

  private final OriginGuard guard;

  /** When half the time until the deadline is gone. */
  final long halfTime;

  // Guarded by the guard.
  volatile State state = State.WAITING;
  Priority priority;
  long arrival;
  long latestRequest;
  long admittedAt;
  int pendingReads;

  private volatile OriginBreaker.Pass pass = OriginBreaker.Pass.REFUSED;
  private volatile Collection<String> keys = List.of();
  private volatile boolean started;
  private volatile @Nullable Thread thread;

  LoadPermit(OriginGuard guard, Priority priority, long halfTime) {
    this.guard = guard;
    this.priority = priority;
    this.halfTime = halfTime;
  }

  /** Returns the permit of the innermost loader that the scope is in, if any. */
  public static @Nullable LoadPermit innermostOf(LoadScope scope) {
    return scope.find(LoadPermit.class, any -> true);
  }

  /** Asks the circuit breaker, and returns its refusal, if any. */
  public @Nullable LoadException passBreaker(Collection<String> queried) {
    keys = queried;
    pass = guard.breaker.ask(queried);
    return pass == OriginBreaker.Pass.REFUSED
        ? guard.refusal(LoadException.Reason.CIRCUIT_OPEN)
        : null;
  }

  @Override
  public boolean isRunning() {
    return state != State.ENDED;
  }

  @Override
  public void onThread(boolean entering) {
    Thread self = Thread.currentThread();
    if (entering) {
      thread = self;
      started = true;
    } else if (thread == self) {
      thread = null;
    }
  }

  /** Notes that the loader waits for a read of some cache, which may use its place meanwhile. */
  public void awaitRead(CompletableFuture<?> read) {
    guard.addPendingReads(this, 1);
    read.whenComplete((result, failure) -> guard.addPendingReads(this, -1));
  }

  HiddenRead hiddenRead() {
    if (!started || pendingReads > 0) {
      return HiddenRead.NO;
    }
    Thread runner = thread;
    if (runner == null) {
      return HiddenRead.LIKELY;
    }
    Object blocker = LockSupport.getBlocker(runner);
    if (blocker == null) {
      return runner.getState() == Thread.State.WAITING ? HiddenRead.LIKELY : HiddenRead.NO;
    }
    return blocker instanceof Future ? HiddenRead.LIKELY : HiddenRead.POSSIBLE;
  }

  /** Tells how the query ended, and frees its place. Call it once, if the breaker was passed. */
  public void end(Outcome outcome) {
    // The breaker hears first, so that it can refuse the query that gets the place next.
    guard.breaker.record(pass, keys, outcome);
    guard.leave(this, outcome == Outcome.ANSWERED);
  }

  /** Frees the place without a query. */
  public void leave() {
    guard.leave(this, false);
  }
}
