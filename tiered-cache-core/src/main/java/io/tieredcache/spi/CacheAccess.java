package io.tieredcache.spi;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.CacheBuilder;
import io.tieredcache.CacheListener;
import io.tieredcache.StoreException;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.internal.engine.Adapters;
import io.tieredcache.internal.engine.BlockingView;
import io.tieredcache.internal.engine.Node;
import io.tieredcache.internal.runtime.Threads;
import java.time.Duration;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What an adapter for another caching API needs beyond {@link TieredCache}.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public interface CacheAccess<K, V> {

  /** Returns the access to a cache that a {@link TieredCacheManager} built. */
  static <K, V> CacheAccess<K, V> of(TieredCache<K, V> cache) {
    return ((BlockingView<K, V>) cache).access();
  }

  /**
   * Changes the builder's default, so that only a cache with a loader keeps a backup unless {@link
   * CacheBuilder#backup} says otherwise.
   */
  static void keepBackupOnlyWithLoader(CacheBuilder<?, ?> builder) {
    Adapters.keepBackupOnlyWithLoader(builder);
  }

  /**
   * Marks this moment, for {@link #fill} and {@link #putIfUnchanged}. Take it before reading the
   * origin. It costs no I/O, and holds for all caches of the manager.
   */
  static long fence(TieredCacheManager manager) {
    return ((Node) manager).fence();
  }

  /**
   * Returns whether the manager has, within this time, found that Redis lost track of changes.
   * Locks may have gone with them, so a fence taken now does not protect against their owners'
   * commits. Ask after taking the fence.
   */
  static boolean mayHaveLostLocks(TieredCacheManager manager, Duration within) {
    return Adapters.mayHaveLostLocks(manager, within);
  }

  /**
   * For an asynchronous loader that has its work done on another thread. Called inside the loader,
   * it returns an executor that runs a task on the submitting thread as a part of that load, so
   * that the task's reads of any cache never wait for the load's own place.
   */
  static Executor currentLoad() {
    return Adapters.currentLoad();
  }

  /** Makes daemon threads for an adapter's pool, which inherit no thread-local. */
  static ThreadFactory threads(String role, @Nullable ClassLoader classLoader) {
    return Threads.factory(role, classLoader);
  }

  /**
   * Captures this thread's {@linkplain io.tieredcache.CacheBuilder#context context}. The executor
   * runs a task in it, on the submitting thread.
   */
  Executor context();

  /**
   * Returns a number for each shard of Redis, as this node last found it. All nodes see the same
   * one, until the shard may have lost data and with it locks. It is 0 before the first contact,
   * and the list is empty if the manager has no Redis.
   */
  List<Long> terms();

  /**
   * Returns whether this node has applied a change to the key since the fence. It may say yes
   * wrongly, but never no.
   */
  boolean hasChangedSince(K key, long fence);

  /**
   * Returns the value if L1 holds one that needs no attention, at the cost of any other L1 hit.
   * Null says nothing about the key, and counts as no miss.
   */
  @Nullable V getIfLocal(K key);

  /**
   * Returns an equal key that no caller can change.
   *
   * @throws IllegalArgumentException if the key cannot be encoded
   */
  K copyOfKey(K key);

  /** Returns the codec of the cache's values. */
  ValueCodec<V> codec();

  /**
   * Stores what the caller read from the origin itself, unless the key is locked, is being loaded,
   * or may have changed since the fence. A value that cannot be stored is counted, and ends the
   * older copy as null does.
   *
   * @param value the value, or null for "not found"
   * @return whether it was stored. An outage does not fail the future, which may complete on an I/O
   *     thread.
   * @throws IllegalArgumentException if the key cannot be stored
   */
  CompletableFuture<Boolean> fill(K key, @Nullable V value, long fence, Set<FillOption> options);

  /**
   * Puts the value, unless this node or Redis knows of a change to the key since the fence. A
   * change that has reached only the bus removes the value when it is imported.
   *
   * @return whether it is known to be stored. If not, invalidate the key: the other writer may have
   *     been the earlier one at the origin, Redis may be down, or the value may not be storable.
   *     The future may complete on an I/O thread.
   * @throws IllegalArgumentException if the key cannot be stored
   */
  default CompletableFuture<Boolean> putIfUnchanged(K key, V value, long fence) {
    return putIfUnchanged(key, value, fence, List.of());
  }

  /**
   * Like {@link #putIfUnchanged(Object, Object, long)}, and invalidates other keys in the same
   * round trip. If the result is false, invalidate those too.
   */
  CompletableFuture<Boolean> putIfUnchanged(K key, V value, long fence, List<K> toInvalidate);

  /**
   * Reports that the caller read the origin itself, and that this threw. If it is an outage, the
   * future yields the key's backup, or null. Any other exception ends the backup on all nodes, and
   * the future yields null. It does not fail, and a cache without a backup does no I/O.
   */
  CompletableFuture<@Nullable V> reportFailure(K key, Throwable thrown);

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
   * Moves the deadline of the value that this node's L1 holds, if Redis still has that value. Only
   * bringing it forward is a change. The future tells whether it moved, and may complete on an I/O
   * thread.
   */
  CompletableFuture<Boolean> touch(K key, Duration timeToLive);

  /** Drops the key from this node's L1 alone, so that the next read asks Redis. */
  void dropLocally(K key);

  /** Returns how long this node's L1 entry stays fresh, or zero if it has none. */
  Duration remainingLife(K key);

  /**
   * Invalidates the keys, and refuses fills of them on all nodes until the owner unlocks them or
   * the time is up. Several owners can lock a key at once. The future may complete on an I/O
   * thread, and fails with {@link StoreException} if Redis is unreachable.
   *
   * @param keys null to clear and lock the whole cache, which the bus can do if Redis is down
   * @param owner from 1 to below 2<sup>48</sup>
   */
  CompletableFuture<Void> lockAsync(
      @Nullable Collection<? extends K> keys, long owner, Duration hold);

  /**
   * Invalidates the keys, or with null the whole cache, and gives up the owner's locks on them,
   * through the bus if Redis is down. The future may complete on an I/O thread.
   */
  CompletableFuture<Void> unlockAsync(@Nullable Collection<? extends K> keys, long owner);

  /**
   * Carries a fence past the owner's own lock and unlock of the key, so that a writer can {@link
   * #fill} what it wrote. Call it before locking.
   */
  Watch watch(K key, long fence, long owner);

  /**
   * Walks the keys that have a record in Redis, a page at a time. A key may turn out to have no
   * fresh value, and may come twice if Redis shrinks meanwhile.
   */
  Iterator<List<K>> keyPages();

  /**
   * Adds a listener to the running cache. It is called as each change is applied, so before {@link
   * TieredCacheManager#sync} returns, and on an I/O thread: it must only hand the event on.
   */
  void addListener(CacheListener<K> listener);

  /** Detaches the cache from its manager, so that its name is free. Redis keeps its records. */
  void close();

  /** Looks out for changes to one key by anyone but the owner of a lock. */
  interface Watch {
    /** Stops, and returns a fence for this moment unless there may have been such a change. */
    OptionalLong end();
  }

  /** How a {@link #fill} departs from the default. */
  enum FillOption {
    /** Replace a fresh record too. */
    OVERWRITE,
    /** If Redis is unreachable, store in L1 alone. Locks cannot be seen then. */
    LOCAL_IN_OUTAGE
  }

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
