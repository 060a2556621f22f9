package io.tieredcache;

/**
 * Hears what happens to a cache, one call at a time and off the callers' threads. An exception is
 * logged and harms nothing. If listeners fall 100,000 calls behind, they skip to {@link
 * CacheEvent.Kind#MISSED}.
 *
 * @param <K> the type of keys
 */
@FunctionalInterface
public interface CacheListener<K> {

  /** Called after this node has applied a change, its own or another's. Loads are not changes. */
  void onChange(CacheEvent<K> event);

  /** Called after a background refresh failed. The backup stays in service. */
  default void onRefreshFailure(K key, LoadException failure) {}
}
