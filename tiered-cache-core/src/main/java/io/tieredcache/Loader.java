package io.tieredcache;

import org.jspecify.annotations.Nullable;

/**
 * Reads one value from the origin, such as a database.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
@FunctionalInterface
public interface Loader<K, V> {

  /** Returns the value, or null if there is none. An exception is never cached. */
  @Nullable V load(K key) throws Exception;
}
