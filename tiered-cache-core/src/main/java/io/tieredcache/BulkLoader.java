package io.tieredcache;

import java.util.Map;
import java.util.Set;

/**
 * Reads many values from the origin with one query.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
@FunctionalInterface
public interface BulkLoader<K, V> {

  /** Returns the keys that have a value. Keys that were not asked for are ignored. */
  Map<K, ? extends V> loadAll(Set<K> keys) throws Exception;
}
