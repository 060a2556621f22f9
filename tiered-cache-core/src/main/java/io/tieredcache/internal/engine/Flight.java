package io.tieredcache.internal.engine;

import static java.util.Objects.requireNonNull;

import io.tieredcache.internal.local.Entry;
import io.tieredcache.internal.local.LocalTier;
import io.tieredcache.internal.store.Op;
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
    if (landed.getAndSet(true)) {
      return;
    }
    if (slot != null) {
      slot.resign(this);
      slot.release();
    }
    result.complete(found);
  }
}
