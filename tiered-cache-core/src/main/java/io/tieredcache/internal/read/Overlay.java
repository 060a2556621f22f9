package io.tieredcache.internal.read;

import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.Draft;
import io.tieredcache.internal.l1.Entry;
import org.jspecify.annotations.Nullable;

/**
 * What a transaction lays over a cache for its own reads. Such a read loads without a lease and
 * stores nothing, since its loader may see uncommitted rows or an old snapshot.
 */
public interface Overlay<K, V> {
  /** Returns what the transaction has put or loaded for the key. */
  @Nullable Entry<V> find(K key);

  boolean hasChanged(K key);

  /** Returns whether the transaction has replaced an entry of L1 or L2. */
  boolean hides(K key, Entry<V> entry);

  /**
   * Takes what a loader has returned.
   *
   * @param isReload whether the caller has asked to replace the key's value
   */
  void onLoaded(CacheKey<K> key, Draft<V> draft, boolean isReload);
}
