package io.tieredcache.internal.engine;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.LoadException;
import io.tieredcache.Lookup.Source;
import io.tieredcache.internal.guard.OriginGuard;
import io.tieredcache.internal.guard.OriginGuard.Outcome;
import io.tieredcache.internal.guard.Watchdog;
import io.tieredcache.internal.local.Entry;
import io.tieredcache.internal.store.Op;
import io.tieredcache.internal.util.Futures;
import io.tieredcache.spi.Change;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * One origin query, for flights that hold their leases or can get none: admit, run, fill. The
 * watchdog renews the leases meanwhile. Whoever ends the watch, the loader or the deadline, decides
 * the outcome.
 */
final class Load<K, V> {
  private static final long NOT_STARTED = -1;

  private final Engine<K, V> engine;
  private final Caller caller;
  private final Origin<K, V> origin;
  private final List<Flight<K, V>> flights;
  private final OriginGuard.Turn turn;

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
      boolean background) {
    this.engine = engine;
    this.caller = caller;
    this.origin = origin;
    this.flights = flights;
    this.turn = engine.guard.newTurn(background);
  }

  void start(long deadline) {
    watch = engine.node.watchdog.watch(deadline, this::renewals, this::onOverdue);
    turn.request(deadline);
    // A turn that waits is admitted on another load's stack, or on the timer.
    Executor resume = turn.admission.isDone() ? Runnable::run : caller;
    turn.admission.whenComplete(
        (admitted, refusal) -> {
          if (refusal == null) {
            resume.execute(() -> caller.runLoader(origin.blocking(), this::run));
          } else {
            endsInTime();
            fail(flights, refusal);
          }
        });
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
      turn.leave();
      return;
    }
    if (caller.isGone() || !enter()) {
      abandon();
      return;
    }
    CompletableFuture<Map<K, ? extends V>> query = new CompletableFuture<>();
    try {
      Executor context = caller.thread() == null ? caller.context() : Context.NONE;
      turn.run(() -> context.execute(() -> query(query)));
    } catch (RuntimeException | Error e) {
      query.completeExceptionally(e);
    }
    exit();
    Executor resume = query.isDone() ? Runnable::run : caller;
    query.whenComplete(
        (values, failure) -> {
          boolean interrupted =
              failure != null
                  && caller.thread() == Thread.currentThread()
                  && Thread.currentThread().isInterrupted();
          if (interrupted) {
            abandon();
          } else if (endsInTime()) {
            count(values != null);
            // Before the place is freed, so that the breaker has its say on the next in line.
            turn.record(values != null ? Outcome.SUCCEEDED : Outcome.FAILED);
            turn.leave();
            resume.execute(() -> finish(values, failure));
          } else {
            turn.leave();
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

  private synchronized boolean enter() {
    if (!overdue) {
      running = Thread.currentThread();
      startNanos = engine.clock.nanos();
    }
    return !overdue;
  }

  /** Takes back the deadline's interrupt, which was meant for the loader alone. */
  private synchronized void exit() {
    running = null;
    if (overdue) {
      Thread.interrupted();
    }
  }

  private synchronized boolean interruptLoader() {
    overdue = true;
    if (running != null) {
      running.interrupt();
    }
    return running != null;
  }

  private void onOverdue() {
    if (turn.giveUp()) {
      return;
    }
    boolean stillQuerying = interruptLoader();
    if (startNanos == NOT_STARTED) {
      turn.record(Outcome.ABANDONED);
    } else {
      // The origin is not to blame for a deadline that was mostly spent on waiting.
      long nanos = count(false);
      boolean slow = NANOSECONDS.toMillis(nanos) >= engine.loadTimeoutMillis / 2;
      turn.record(slow ? Outcome.FAILED : Outcome.ABANDONED);
    }
    if (!stillQuerying) {
      turn.leave();
    }
    fail(flights, engine.timedOut("its loader"));
  }

  /** The caller was interrupted. Whoever joined its flights starts over with their own loader. */
  private void abandon() {
    if (endsInTime()) {
      turn.record(Outcome.ABANDONED);
      engine.abandon(flights);
    }
    turn.leave();
  }

  private void finish(@Nullable Map<K, ? extends V> values, @Nullable Throwable failure) {
    if (values != null) {
      fill(values);
    } else {
      fail(flights, failed(requireNonNull(failure)));
    }
  }

  /** Counts the query, and returns how long it took. */
  @CanIgnoreReturnValue
  private long count(boolean succeeded) {
    long nanos = engine.clock.nanos() - startNanos;
    engine.counters.countLoad(succeeded, nanos);
    return nanos;
  }

  private Throwable failed(Throwable cause) {
    return cause instanceof Error
        ? cause
        : new LoadException(
            LoadException.Reason.FAILED,
            "A load for " + engine.subject + " failed: " + cause,
            cause);
  }

  private void fail(List<Flight<K, V>> failed, Throwable failure) {
    engine.releaseLeases(failed, Lifetimes.backOff(failed.get(0).backup, engine.clock.now()));
    failed.forEach(flight -> flight.land(Found.failed(failure, flight.backup)));
  }

  private void fill(Map<K, ? extends V> values) {
    List<Op> ops = new ArrayList<>(flights.size());
    List<Runnable> landings = new ArrayList<>(flights.size());
    for (Flight<K, V> flight : flights) {
      try {
        V value = values.get(flight.key);
        Write<K, V> write =
            Write.of(
                engine,
                flight.key,
                flight.text,
                engine.values.draft(flight.key, value, flight.hits, null));
        write.useSlot(flight.slot());
        if (flight.lease() != 0) {
          // Other nodes may hold a backup of what has vanished, so they must hear of that.
          boolean vanished = value == null && flight.backup != null;
          write.op.onlyIf(Op.Condition.LEASE, flight.lease());
          ops.add(write.op.loggedAs(vanished ? Change.Kind.INVALIDATE : null));
        }
        landings.add(() -> land(flight, write, value));
      } catch (RuntimeException | Error e) {
        fail(List.of(flight), failed(e));
      }
    }
    engine.shared.execute(ops, () -> landings.forEach(Runnable::run));
  }

  /** Without an answer from the shared tier, the slot alone fences the value, in L1 alone. */
  private void land(Flight<K, V> flight, Write<K, V> write, @Nullable V value) {
    Entry<V> entry = write.entry();
    if (write.op.status == Op.Status.REFUSED) {
      engine.counters.refusedFills.increment();
    } else if (write.op.status == Op.Status.FAILED
        && requireNonNull(flight.op).status != Op.Status.LOCKED
        && !flight.slot().replace(entry)) {
      engine.counters.refusedFills.increment();
    }
    flight.land(new Found<>(entry, Source.ORIGIN, value, null));
  }
}
