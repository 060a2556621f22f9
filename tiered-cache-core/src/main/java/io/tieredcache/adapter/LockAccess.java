package io.tieredcache.adapter;

import io.tieredcache.StoreException;
import io.tieredcache.TieredCache;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * For an adapter that keeps keys out of the cache while a transaction commits.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public interface LockAccess<K, V> extends CacheAccess<K, V> {
  /** Returns the access to a cache, which may be wrapped. */
  @SuppressWarnings("unchecked") // It has the cache's type arguments.
  static <K, V> LockAccess<K, V> of(TieredCache<K, V> cache) {
    return cache.unwrap(LockAccess.class);
  }

  /**
   * Invalidates the keys, and refuses fills and puts of them on all nodes until the owner unlocks
   * them or the time is up. Several owners can lock a key at once. The future fails with {@link
   * StoreException} if Redis is unreachable.
   *
   * @param keys null to clear and lock the whole cache, which the bus can do if Redis is down
   * @param owner from 1 to below 2<sup>48</sup>
   */
  CompletableFuture<Void> lockAsync(
      @Nullable Collection<? extends K> keys, long owner, Duration hold);

  /**
   * Invalidates the keys, or with null the whole cache, and gives up the owner's locks on them,
   * through the bus if Redis is down.
   */
  CompletableFuture<Void> unlockAsync(@Nullable Collection<? extends K> keys, long owner);

  /**
   * Carries a fence past the owner's own lock and unlock of the key, so that a writer can {@link
   * #fill} what it wrote. Call it before locking.
   */
  Watch watch(K key, Fence fence, long owner);

  /** Drops the key from this node's L1 alone, so that the next read asks Redis. */
  void dropLocally(K key);

  /** Looks out for changes to one key by anyone but the owner of a lock. */
  interface Watch {
    /** Stops, and returns a fence for this moment, or none if there may have been such a change. */
    Fence end();
  }
}
