package io.tieredcache.benchmarks.peers;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a cache does through any interface. A change returns only once Redis has acknowledged it,
 * and fails otherwise.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public interface Store<K, V> {

  /** Reads from either tier. A miss is null. */
  @Nullable V get(K key);

  /** Stores a value. */
  void put(K key, V value);

  /** Stores several values. */
  void putAll(Map<K, V> entries);
}
