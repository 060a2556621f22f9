package io.tieredcache.internal.engine;

import static java.util.Objects.requireNonNull;

import io.tieredcache.internal.local.Entry;
import io.tieredcache.internal.local.LocalTier;
import io.tieredcache.internal.store.Op;
import io.tieredcache.internal.util.Futures;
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

  private final AtomicBoolean landed = new AtomicBoolean();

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
