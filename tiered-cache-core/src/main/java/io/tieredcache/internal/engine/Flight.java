package io.tieredcache.internal.engine;

import static java.util.Objects.requireNonNull;

import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.l2.Op;
import io.tieredcache.internal.runtime.Futures;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One key of a read, from its reservation to its result. Other callers may join it. */
final class Flight<K, V> {
  /** The cache's own copy of the key. */
  final K key;

  final String text;
  final Caller caller;
  final CompletableFuture<Found<V>> result = new CompletableFuture<>();

  LocalTier<K, V>.@Nullable Slot slot;

  /** The newest value known, in case the load fails or need not be waited for. */
  @Nullable Entry<V> backup;

  /** When the backup stopped being fresh. */
  long backupSince;

  int hits;

  /** The last request to the shared tier. */
  @Nullable Op op;

  /** Whether to ask for the lease even on a record that the store takes for usable. */
  boolean insists;

  boolean sawUnreadable;

  /** Whether a read that asked for no lease has found nothing to answer with. */
  boolean peekedInVain;

  /** Whether to load without the lease, and so without storing the result. */
  boolean loadsAlone;

  /** Whether a refresh tries the key again in a smaller query, whatever its back-off. */
  boolean isRetry;

  /** The last lease of another node that this read has waited for, and how many it has met. */
  long awaitedLease;

  int leasesMet;

  private final AtomicBoolean landed = new AtomicBoolean();
  private volatile boolean joinedByLoader;
  private volatile @Nullable Runnable onJoin;

  Flight(K key, String text, Caller caller) {
    this.key = key;
    this.text = text;
    this.caller = caller;
  }

  LocalTier<K, V>.Slot slot() {
    return requireNonNull(slot);
  }

  /** Returns the token of the lease that this flight holds, or 0. */
  long lease() {
    return op != null && op.isLeased() ? op.token : 0;
  }

  /** Notes that another read now depends on this one. */
  void joinedBy(Caller other) {
    if (other.enclosingLoad() != null) {
      joinedByLoader = true;
    }
    Runnable action = onJoin;
    if (action != null) {
      action.run();
    }
  }

  /** Returns whether the loader of some other load waits for this flight. */
  boolean isAwaitedByLoader() {
    return joinedByLoader || caller.enclosingLoad() != null;
  }

  /** Runs an action whenever a read joins, and at once if a loader waits already. */
  void onJoin(Runnable action) {
    onJoin = action;
    if (isAwaitedByLoader()) {
      action.run();
    }
  }

  /** Ends the flight, unless it has ended. Nobody can join it once it has its result. */
  void land(Found<V> found) {
    land(found, null);
  }

  /** Also installs an entry, if the slot is live. */
  void land(Found<V> found, @Nullable Entry<V> toInstall) {
    if (landed.getAndSet(true)) {
      return;
    }
    if (slot != null) {
      slot.resign(this);
      slot.release(toInstall);
    }
    result.complete(found);
  }

  /** Flights mostly land in order, so waiting for the last spares a callback on each. */
  static <K, V> CompletableFuture<Void> allLanded(List<Flight<K, V>> flights) {
    return flights
        .get(flights.size() - 1)
        .result
        .thenCompose(
            last ->
                Futures.all(
                    flights.stream()
                        .map(flight -> flight.result)
                        .filter(result -> !result.isDone())
                        .toList()));
  }
}
