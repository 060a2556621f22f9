package io.tieredcache.internal.engine;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.LoadException;
import io.tieredcache.adapter.LoadDeclined;
import io.tieredcache.adapter.LoadScope;
import io.tieredcache.internal.l2.Op;
import io.tieredcache.internal.l2.Watchdog;
import io.tieredcache.internal.origin.Outages;
import io.tieredcache.internal.origin.Turn;
import io.tieredcache.internal.origin.Turn.Outcome;
import io.tieredcache.internal.runtime.Futures;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * One origin query that has its place, for flights that hold their leases or can get none. The
 * watchdog renews the leases meanwhile. Whoever ends the watch, the loader or the deadline, decides
 * the outcome.
 */
final class Load<K, V> {
  private static final long NOT_STARTED = -1;

  private final Engine<K, V> engine;
  private final Caller caller;
  private final Origin<K, V> origin;
  private final List<Flight<K, V>> flights;
  private final Turn turn;
  private final boolean background;
  private volatile Watchdog.@Nullable Watch watch;
  private volatile long startNanos = NOT_STARTED;

  // Guarded by this.
  private @Nullable Thread running;
  private boolean overdue;

  Load(
      Engine<K, V> engine,
      Caller caller,
      Origin<K, V> origin,
      List<Flight<K, V>> flights,
      Turn turn,
      boolean background) {
    this.engine = engine;
    this.caller = caller;
    this.origin = origin;
    this.flights = flights;
    this.turn = turn;
    this.background = background;
  }

  void start(long deadline) {
    LoadException refusal = turn.passBreaker(Lists.transform(flights, flight -> flight.text));
    if (refusal != null) {
      turn.leave();
      engine.fail(flights, Failure.outage(refusal));
      return;
    }
    watch = engine.node.watchdog.watch(deadline, this::renewals, this::onOverdue);
    caller.runLoader(origin.blocking(), this::run);
    if (origin.blocking() && caller.thread() == null && engine.node.hasUsersExecutor) {
      flights.forEach(flight -> flight.onJoin(() -> bypassExecutorFor(flight)));
    }
  }

  /** The loaders that wait for this one may take up all threads of the user's executor. */
  private void bypassExecutorFor(Flight<K, V> flight) {
    if (flight.isAwaitedByLoader() && startNanos == NOT_STARTED) {
      engine.node.workers.execute(this::run);
    }
  }

  @CanIgnoreReturnValue
  private boolean endsInTime() {
    return requireNonNull(watch).end();
  }

  private List<Op> renewals() {
    return flights.stream()
        .filter(flight -> flight.lease() != 0)
        .map(flight -> Op.renew(engine.name, flight.text, flight.lease()))
        .toList();
  }

  private void run() {
    if (engine.isClosed()) {
      // Closing frees the places of running loads, which must not start those that wait.
      if (endsInTime()) {
        onOverdue();
      }
      return;
    }
    if (caller.isGone()) {
      abandon();
      return;
    }
    if (!enter()) {
      return;
    }
    CompletableFuture<Map<K, ? extends V>> query = new CompletableFuture<>();
    try {
      Executor context = caller.thread() == null ? caller.context() : Context.NONE;
      LoadScope.current().with(turn).execute(() -> context.execute(() -> query(query)));
    } catch (RuntimeException | Error e) {
      query.completeExceptionally(e);
    }
    exit();
    Executor resume = query.isDone() ? Runnable::run : caller;
    query.whenComplete(
        (values, thrown) -> {
          boolean interrupted =
              thrown != null
                  && caller.thread() == Thread.currentThread()
                  && Thread.currentThread().isInterrupted();
          if (interrupted) {
            abandon();
          } else if (endsInTime()) {
            resume.execute(values != null ? onValues(values) : onThrown(requireNonNull(thrown)));
          }
        });
  }

  private void query(CompletableFuture<Map<K, ? extends V>> result) {
    try {
      origin
          .query()
          .start(Lists.transform(flights, flight -> engine.keys.own(flight.key, flight.text)))
          .whenComplete(
              (values, failure) -> {
                if (values != null) {
                  result.complete(values);
                } else {
                  result.completeExceptionally(
                      failure != null
                          ? Futures.unwrap(failure)
                          : new NullPointerException("the bulk loader returned null"));
                }
              });
    } catch (Exception e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      result.completeExceptionally(e);
    }
  }

  /** Returns whether this thread is the first to start the query, and in time. */
  private synchronized boolean enter() {
    boolean first = !overdue && startNanos == NOT_STARTED;
    if (first) {
      running = Thread.currentThread();
      startNanos = engine.clock.nanos();
    }
    return first;
  }

  /** Takes back the deadline's interrupt, which was meant for the loader alone. */
  private synchronized void exit() {
    running = null;
    if (overdue) {
      Thread.interrupted();
    }
  }

  private synchronized void interruptLoader() {
    overdue = true;
    if (running != null) {
      running.interrupt();
    }
  }

  /** Frees the place even if the loader ignores its interrupt, as a JDBC driver does. */
  private void onOverdue() {
    interruptLoader();
    // The origin is not to blame for a deadline that was mostly spent on waiting.
    boolean slow =
        startNanos != NOT_STARTED
            && NANOSECONDS.toMillis(count(false)) >= engine.loadTimeoutMillis / 2;
    turn.end(slow ? Outcome.OUTAGE : Outcome.ABANDONED);
    engine.fail(flights, failure(engine.timedOut("its loader"), Failure.Kind.OUTAGE));
  }

  /** The caller was interrupted. Whoever joined its flights starts over with their own loader. */
  private void abandon() {
    if (endsInTime()) {
      turn.end(Outcome.ABANDONED);
      engine.abandon(flights);
    }
  }

  /** Ends the turn, and returns the step that stores the values. */
  private Runnable onValues(Map<K, ? extends V> values) {
    count(true);
    turn.end(Outcome.ANSWERED);
    return () -> {
      LeasedFill<K, V> fill = new LeasedFill<>(engine);
      for (Flight<K, V> flight : flights) {
        try {
          fill.addValue(flight, values.get(flight.key));
        } catch (RuntimeException | Error e) { // The map is the user's.
          fill.addFailure(flight, Failure.answer(wrap(e)));
        }
      }
      fill.store();
    };
  }

  /** Ends the turn, and returns the step that passes the exception on. */
  private Runnable onThrown(Throwable thrown) {
    if (thrown instanceof LoadDeclined) {
      turn.end(Outcome.ABANDONED);
      Found<V> declined = Found.failed(failure(thrown, Failure.Kind.DECLINED), null);
      return () -> {
        engine.releaseLeases(flights, 0);
        flights.forEach(flight -> flight.land(declined));
      };
    }
    count(false);
    if (engine.outages.test(thrown)) {
      turn.end(Outages.isRefusedRead(thrown) ? Outcome.REFUSED_INSIDE : Outcome.OUTAGE);
      return () -> engine.fail(flights, failure(wrap(thrown), Failure.Kind.OUTAGE));
    }
    turn.end(Outcome.ANSWERED);
    Failure answer = failure(wrap(thrown), Failure.Kind.ANSWER);
    if (background && answer.ofSeveralKeys()) {
      // The refresher will find the keys that are to blame, and only their backups end.
      return () -> engine.fail(flights, answer);
    }
    return () -> {
      LeasedFill<K, V> fill = new LeasedFill<>(engine);
      flights.forEach(flight -> fill.addFailure(flight, answer));
      fill.store();
    };
  }

  /** Counts the query, and returns how long it took. */
  @CanIgnoreReturnValue
  private long count(boolean succeeded) {
    long nanos = engine.clock.nanos() - startNanos;
    engine.counters.countLoad(succeeded, nanos);
    return nanos;
  }

  private Failure failure(Throwable cause, Failure.Kind kind) {
    return new Failure(cause, kind, flights.size() > 1);
  }

  private Throwable wrap(Throwable cause) {
    return cause instanceof Error
        ? cause
        : new LoadException(
            LoadException.Reason.FAILED,
            "A load for " + engine.subject + " failed: " + cause,
            cause);
  }
}
