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
 * <p><b>Reads</b> are answered by L1, by L2 or by a loader, in that order. A loader that a call
 * waits for runs on the calling thread, so it sees that thread's transaction and thread-locals.
 * Callers that miss the same key share one load, also across nodes. Reads outlive an outage of
 * Redis, unless they are {@linkplain CacheBuilder#strictReads strict}. A read that is interrupted
 * while it waits for a load throws {@link TieredCacheException}, and leaves the thread's interrupt
 * status set.
 *
 * <p><b>Changes</b> return once Redis, or else the bus, has recorded them, and cannot be
 * interrupted. From then on no read on this node yields what they replaced; other nodes follow
 * shortly. If a load of the key is running, its result is not cached, since it may predate the
 * change. A change that can be recorded nowhere throws {@link StoreException}.
 *
 * <p>Inside a {@link CacheTransaction}, changes and loaded values wait for the commit.
 *
 * <p>Keys and values must not be null. Any call throws {@link IllegalArgumentException} for a key
 * that has no canonical text, and {@link IllegalStateException} once the manager is closed.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public interface TieredCache<K, V> extends Unwrappable {

  /** Returns the name that all nodes know this cache by. */
  String name();

  /**
   * Returns the key's value, or null if the origin has none. On a miss it runs the cache's loader,
   * or waits for the caller that does. An expired value is returned from the backup at once, while
   * it is reloaded in the background. Without a loader this is {@link #getIfPresent}.
   *
   * @throws LoadException if the loader throws, or if the origin has an {@linkplain
   *     CacheBuilder#outageWhen outage} and neither a backup nor the fallback can answer
   * @throws IllegalStateException if the key's own loader makes the call
   */
  @Nullable V get(K key);

  /** Like {@link #get(Object)}, but a miss runs the given loader, on this thread. */
  @Nullable V get(K key, Loader<? super K, ? extends V> loader);

  /**
   * Like {@link #get(Object, Loader)}, with options for what this call's loader returns. They do
   * not alter an entry that is cached already, or that another caller is loading.
   */
  @Nullable V get(K key, Loader<? super K, ? extends V> loader, CallOptions options);

  /**
   * Returns what L1 or L2 holds, or null. It never waits for a load, but if it returns a backup it
   * starts the cache's background refresh.
   */
  @Nullable V getIfPresent(K key);

  /** Like {@link #get(Object)}, and tells where the value came from. */
  Lookup<V> lookup(K key);

  /** Like {@link #getIfPresent}, and tells a cached "not found" from a miss. */
  Lookup<V> lookupIfPresent(K key);

  /**
   * Returns an unmodifiable map of the keys that have a value, in the order given. Misses go to L2
   * together. A bulk loader then gets up to 10,000 missing keys in one query, and any other loader
   * gets them one after another.
   *
   * @throws LoadException if {@link #get(Object)} would throw it for any of the keys
   */
  Map<K, V> getAll(Iterable<? extends K> keys);

  /** Like {@link #getAll(Iterable)}, but misses run the given loader, on this thread. */
  Map<K, V> getAll(Iterable<? extends K> keys, BulkLoader<K, V> loader);

  /** Returns what either tier holds of these keys. It never waits for a load. */
  Map<K, V> getAllPresent(Iterable<? extends K> keys);

  /**
   * Stores a value on all nodes, for the cache's time to live. It is encoded on this thread. If
   * Redis is full or down, the key is invalidated instead.
   *
   * @throws IllegalArgumentException if the value cannot be stored or the key validator rejects the
   *     key. The key is invalidated even so, since the origin may have the new value.
   * @throws StoreException if neither Redis nor the bus can record the change
   */
  void put(K key, V value);

  /**
   * Like {@link #put(Object, Object)}, but the value stays fresh for exactly this long. See {@link
   * CallOptions#withLifetime}.
   *
   * @throws IllegalArgumentException if the lifetime is negative; the key is then invalidated
   */
  void put(K key, V value, Duration lifetime);

  /** Like {@link #put(Object, Object)}, with options that override the cache's settings. */
  void put(K key, V value, CallOptions options);

  /**
   * Stores each value as {@link #put(Object, Object)} does, though not all in one atomic step.
   *
   * @throws IllegalArgumentException if any entry cannot be stored. Then none is, and all the keys
   *     are invalidated.
   */
  void putAll(Map<? extends K, ? extends V> entries);

  /**
   * Removes the value and its backup on all nodes. Call it after the change has been committed at
   * the origin.
   *
   * @throws StoreException if neither Redis nor the bus can record the change
   */
  void invalidate(K key);

  /** Invalidates each key, though not all in one atomic step. */
  void invalidateAll(Iterable<? extends K> keys);

  /** Ends the value's freshness on all nodes, and keeps it as a backup until it is reloaded. */
  void expire(K key);

  /**
   * Expires the key, runs the cache's loader on this thread, and returns the new value. Other
   * callers get the backup meanwhile.
   *
   * @throws IllegalStateException if the cache has no loader
   * @throws LoadException if the load fails. After an outage the backup stays in service.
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
   * Seeds a new Bloom filter for all nodes, in the background. The old one serves until the future
   * completes. The future fails with {@link IllegalStateException} if the cache has no Bloom guard,
   * and with {@link TieredCacheException} if the seeding does.
   */
  CompletableFuture<Void> rebuildBloomFilter();

  /**
   * Returns up to {@code limit} of the most used keys in this node's L1, hottest first. L1's
   * eviction is held up meanwhile, so avoid a large limit on a busy cache.
   */
  List<K> hottestKeys(int limit);

  /** Returns this node's counts for the cache. */
  CacheStats stats();

  /** Returns a view of this cache whose calls never block. */
  AsyncTieredCache<K, V> async();
}
