package io.tieredcache;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A cache with an L1 in this JVM and an L2 that all nodes share. It is safe for concurrent use.
 *
 * <p>Reads outlive outages of Redis and throw {@link LoadException} only when no copy is left.
 * Changes throw {@link StoreException} when neither Redis nor the bus can record them. A key or
 * value that cannot be stored is refused with {@link IllegalArgumentException}.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public interface TieredCache<K, V> extends Unwrappable {

  /** Returns the name that all nodes know this cache by. */
  String name();

  /**
   * Returns the value, from the cache's loader if need be, or null if there is none. Without a
   * loader this is {@link #getIfPresent}.
   */
  @Nullable V get(K key);

  /** Like {@link #get(Object)}, but a miss runs the given loader, on this thread. */
  @Nullable V get(K key, Loader<? super K, ? extends V> loader);

  /** Returns what either tier holds, or null. It never waits for a load. */
  @Nullable V getIfPresent(K key);

  /** Like {@link #get(Object)}, and tells where the value came from. */
  Lookup<V> lookup(K key);

  /** Like {@link #getIfPresent}, and tells a cached "not found" from a miss. */
  Lookup<V> lookupIfPresent(K key);

  /**
   * Returns the keys that have a value, in the order given. A bulk loader gets the missing keys of
   * up to 10,000 in one query.
   */
  Map<K, V> getAll(Iterable<? extends K> keys);

  /** Like {@link #getAll(Iterable)}, but misses run the given loader, on this thread. */
  Map<K, V> getAll(Iterable<? extends K> keys, BulkLoader<K, V> loader);

  /** Returns what either tier holds of these keys. It never waits for a load. */
  Map<K, V> getAllPresent(Iterable<? extends K> keys);

  /** Stores a value. If Redis is full or down, the key is invalidated instead. */
  void put(K key, V value);

  /** Stores a value with its own {@linkplain CallOptions#withLifetime lifetime}. */
  void put(K key, V value, Duration lifetime);

  /** Stores a value as the options say. */
  void put(K key, V value, CallOptions options);

  /** Stores each value, though not all in one atomic step. */
  void putAll(Map<? extends K, ? extends V> entries);

  /** Removes the value and its backup on all nodes, and fences loads that are under way. */
  void invalidate(K key);

  /** Invalidates each key, though not all in one atomic step. */
  void invalidateAll(Iterable<? extends K> keys);

  /** Ends the value's freshness on all nodes, and keeps it as a backup until it is reloaded. */
  void expire(K key);

  /**
   * Expires the key, reloads it and returns the new value. Other callers get the backup meanwhile.
   *
   * @throws IllegalStateException if the cache has no loader
   * @throws LoadException if the load fails, which leaves the backup in service
   */
  @CanIgnoreReturnValue
  @Nullable V refresh(K key);

  /** Invalidates all keys on all nodes, in constant time. */
  void clear();

  /**
   * Replaces the value by a function of it, atomically across nodes, and returns the result. Null
   * stands for no value; an expired one counts as none, and nothing is loaded. The function runs on
   * this thread, and again if another change came between. Atomic is not durable: Redis may evict
   * or lose the entry.
   *
   * @throws StoreException if Redis is down or full, or holds an unreadable record for the key
   */
  @CanIgnoreReturnValue
  @Nullable V compute(
      K key, BiFunction<? super K, ? super @Nullable V, ? extends @Nullable V> function);

  /** Stores the value unless there is one, which it returns. Atomic as {@link #compute} is. */
  @CanIgnoreReturnValue
  @Nullable V putIfAbsent(K key, V value);

  /** Stores the value if the present one equals {@code expected}. Atomic as {@link #compute} is. */
  @CanIgnoreReturnValue
  boolean replace(K key, V expected, V value);

  /**
   * Reads the keys into both tiers in batches, on this thread, and returns how many it read.
   *
   * @param keysPerSecond the pace not to exceed
   * @param progress told the count so far after each batch
   * @throws IllegalStateException if the cache has no loader
   */
  @CanIgnoreReturnValue
  long warmUp(Stream<? extends K> keys, int keysPerSecond, LongConsumer progress);

  /**
   * Seeds a new Bloom filter for all nodes. The old one serves until the future completes.
   *
   * @throws IllegalStateException if the cache has no Bloom guard
   */
  CompletableFuture<Void> rebuildBloomFilter();

  /** Returns the most used keys of this node's L1, hottest first. */
  List<K> hottestKeys(int limit);

  /** Returns this node's counts for the cache. */
  CacheStats stats();

  /** Returns a view of this cache whose calls never block. */
  AsyncTieredCache<K, V> async();
}
