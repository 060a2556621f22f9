package io.tieredcache.internal.transaction;

import io.tieredcache.adapter.LockAccess.Watch;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.Draft;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A put or a fill that waits for the commit. */
final class HeldValue<K, V> {
  final CacheKey<K> key;

  /** The value as it was at the call. The transaction's own reads get this. */
  final Draft<V> draft;

  /** Yields what to store after the commit, or null for nothing. It may run the user's code. */
  final Supplier<@Nullable Draft<V>> toStore;

  /** When it was made, on the node's clock. */
  long heldAt;

  /** The number of the transaction's last invalidation of a tag before a put. */
  long tagsBefore;

  /** Whether a fill replaces a fresh record too. */
  boolean overwrites;

  /**
   * Carries a put's fence past the transaction's own lock and unlock. Of two writers, the one that
   * commits first may be the last to store; it has then seen the other's lock.
   */
  @Nullable Watch watch;

  HeldValue(CacheKey<K> key, Draft<V> draft) {
    this(key, draft, () -> draft);
  }

  HeldValue(CacheKey<K> key, Draft<V> draft, Supplier<@Nullable Draft<V>> toStore) {
    this.key = key;
    this.draft = draft;
    this.toStore = toStore;
  }
}
