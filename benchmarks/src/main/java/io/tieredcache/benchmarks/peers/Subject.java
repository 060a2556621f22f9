package io.tieredcache.benchmarks.peers;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A cache under comparison, through its product's own API.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public interface Subject<K, V> extends Store<K, V> {

  /** Reads from either tier, and loads a miss under the product's stampede protection. */
  @Nullable V get(K key, Function<K, V> loader);

  /** Reads the keys that either tier holds. */
  Map<K, V> getAll(Set<K> keys);

  /** Reads without blocking, where the product can. */
  CompletionStage<? extends @Nullable V> getAsync(K key);

  /** Stores without blocking, where the product can. The stage awaits Redis. */
  CompletionStage<?> putAsync(K key, V value);

  /** Removes a value from all nodes. */
  void invalidate(K key);
}
