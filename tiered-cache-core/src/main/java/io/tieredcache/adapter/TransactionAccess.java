package io.tieredcache.adapter;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.CacheTransaction;
import io.tieredcache.Lookup;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The steps of a {@link CacheTransaction}, for an adapter whose framework begins and ends
 * transactions itself. It belongs to no thread, and is safe for concurrent use.
 */
public interface TransactionAccess {
  /** Returns the moment since which a key must be unchanged, or none if nothing may be filled. */
  Fence fence();

  /**
   * Drops the fills and turns the puts into invalidations, which is right whatever is committed.
   */
  void dropValues();

  /** Returns whether the transaction is open and has invalidated any tag. */
  boolean hasChangedTags();

  /**
   * Locks the changed keys, and each later change as it is made. Call it just before the database
   * commits. The future does not fail, and may complete on an I/O thread.
   */
  CompletableFuture<Void> lock();

  /**
   * Ends the transaction, unless it has ended, and applies what it held back. The future does not
   * fail, and may complete on an I/O thread.
   *
   * @return a failure for each cache whose changes could not be recorded
   */
  CompletableFuture<List<Failure>> finish(Outcome outcome);

  /** How the database's transaction has ended. */
  enum Outcome {
    /** All that was held back takes effect. */
    COMMITTED,
    /** Nothing does. */
    ROLLED_BACK,
    /** The commit threw, or its outcome is unknown for another reason. */
    IN_DOUBT
  }

  /**
   * Changes that could not be recorded.
   *
   * @param cache the cache's name
   * @param key one of the keys, or null for a clear
   * @param cause what the change would have thrown outside a transaction
   */
  record Failure(String cache, @Nullable Object key, RuntimeException cause) {}

  /**
   * The transaction's part in one cache.
   *
   * @param <K> the type of keys
   * @param <V> the type of values
   */
  interface Part<K, V> {
    /** Returns whether the transaction has changed the key. */
    boolean hasChanged(K key);

    /** Like {@link CacheAccess#getIfLocal}, as the transaction sees the cache. */
    @Nullable V getIfLocal(K key);

    /** Reads a key without loading it, as the transaction sees the cache. */
    Lookup<V> lookupIfPresent(K key);

    /**
     * Invalidates the keys, or with null the whole cache, with the commit. Returns false, and does
     * nothing, if the transaction has ended.
     */
    @CanIgnoreReturnValue
    boolean invalidate(@Nullable Collection<? extends K> keys);

    /**
     * Invalidates the key with the commit, and then stores the value, unless it is null or has been
     * altered meanwhile. Returns false, and does nothing, if the transaction has ended.
     */
    @CanIgnoreReturnValue
    boolean put(K key, @Nullable V value, Set<String> tags, Set<PutOption> options);

    /**
     * Stores what the caller has read from the origin after the commit, unless it has been altered
     * meanwhile. A caller may have changed it, or a flush may have raised an entity's version.
     *
     * @param overwrite whether to replace a fresh record too
     * @return a future that is complete, unless the transaction has committed already
     */
    CompletableFuture<?> fill(K key, @Nullable V value, Set<String> tags, boolean overwrite);
  }

  /** How a {@link Part#put} departs from the default. */
  enum PutOption {
    /** Throw {@link IllegalArgumentException} if the value cannot be stored. */
    REFUSE_UNSTORABLE,
    /** Only the commit itself can alter the value, so store it as it is afterwards. */
    ALTERED_BY_COMMIT_ONLY
  }
}
