package io.tieredcache.adapter;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.CacheBuilder;
import io.tieredcache.CacheListener;
import io.tieredcache.StoreException;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * For an adapter whose API works on single entries: their atomic updates, lifetimes and events.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public interface EntryAccess<K, V> extends CacheAccess<K, V> {
  /** Returns the access to a cache, which may be wrapped. */
  @SuppressWarnings("unchecked") // It has the cache's type arguments.
  static <K, V> EntryAccess<K, V> of(TieredCache<K, V> cache) {
    return cache.unwrap(EntryAccess.class);
  }

  /**
   * Reads the key's fresh value, or null, and applies what the function decides, atomically across
   * nodes. A missing key is leased while the function runs. The function runs on this thread, and
   * again if another change came between; if it throws, nothing changes.
   *
   * @return the decision that was applied
   * @throws StoreException as {@link TieredCache#compute} does
   */
  @CanIgnoreReturnValue
  Update<V> update(K key, Isolation isolation, Function<@Nullable V, Update<V>> function);

  /**
   * Moves the expiry of the value that this node's L1 holds, if Redis still has that value. Only
   * bringing it forward is a change. The future tells whether it moved.
   */
  CompletableFuture<Boolean> touch(K key, Duration timeToLive);

  /** Returns how long this node's L1 entry stays fresh, or zero if it has none. */
  Duration remainingLife(K key);

  /**
   * Walks the keys that have a record in Redis, a page at a time. A key may turn out to have no
   * fresh value, and may come twice if Redis shrinks meanwhile.
   */
  Iterator<List<K>> keyPages();

  /**
   * Adds a listener to the running cache. Each call of it is given to the queue as the change is
   * applied, so before {@link TieredCacheManager#sync} returns.
   *
   * @param queue is called on an I/O thread, so it must neither block nor run the task there
   */
  void addListener(CacheListener<K> listener, Executor queue);

  /**
   * Captures this thread's {@linkplain CacheBuilder#context context}. The executor runs a task in
   * it, on the submitting thread.
   */
  Executor context();

  /** Where an {@link #update} gets a present value. */
  enum Isolation {
    /** From L1 if it can. A decision to keep, or an exception, then rests on that copy. */
    LOCAL_FIRST,
    /** From Redis. */
    SHARED,
    /** From Redis, under the lease, so that updates of this kind wait for one another. */
    LEASED
  }
}
