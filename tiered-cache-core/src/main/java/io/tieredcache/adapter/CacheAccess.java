package io.tieredcache.adapter;

import io.tieredcache.CacheBuilder;
import io.tieredcache.Loader;
import io.tieredcache.TieredCache;
import io.tieredcache.spi.ValueCodec;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What every adapter needs of a {@link TieredCache}, above all to store what it has read from the
 * origin itself. Futures may complete on an I/O thread, so their dependents must not block.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public interface CacheAccess<K, V> {
  /** Returns the access to a cache, which may be wrapped. */
  @SuppressWarnings("unchecked") // It has the cache's type arguments.
  static <K, V> CacheAccess<K, V> of(TieredCache<K, V> cache) {
    return cache.unwrap(CacheAccess.class);
  }

  /**
   * Returns the value if L1 can answer on its own, at the cost of any other L1 hit. Null says
   * nothing about the key, and counts as no miss. With strict reads it is always null.
   */
  @Nullable V getIfLocal(K key);

  /** Returns whether the cache has {@linkplain CacheBuilder#strictReads strict reads}. */
  boolean hasStrictReads();

  /** Returns the cache without strict reads, for an adapter that catches up once for many reads. */
  TieredCache<K, V> withoutStrictReads();

  /** Returns the cache with calls that take effect at once, whatever transaction is open. */
  TieredCache<K, V> withoutTransactions();

  /** Returns the part in this cache of one of its manager's transactions. */
  TransactionAccess.Part<K, V> partOf(TransactionAccess transaction);

  /**
   * Returns an equal key that no caller can change.
   *
   * @throws IllegalArgumentException if the key cannot be encoded
   */
  K copyOfKey(K key);

  /**
   * Returns the key, and then the keys of other types that spell the same id: {@code 42}, {@code
   * 42L} and {@code "42"}, or a UUID and its string. An adapter whose users take these for one key
   * invalidates them together.
   */
  List<Object> spellingsOf(Object key);

  /** Returns the codec of the cache's values. */
  ValueCodec<V> codec();

  /**
   * Returns whether this node has applied a change to the key since the fence. It may say yes
   * wrongly, but never no.
   */
  boolean hasChangedSince(K key, Fence fence);

  /**
   * Stores what the caller read from the origin itself, unless the key is locked, is being loaded,
   * or may have changed since the fence. A value that cannot be stored is counted, and ends the
   * older copy as null does.
   *
   * @param value the value, or null for "not found"
   * @return whether it was stored. An outage does not fail the future.
   * @throws IllegalArgumentException if the key cannot be stored
   */
  default CompletableFuture<Boolean> fill(
      K key, @Nullable V value, Fence fence, Set<FillOption> options) {
    return fill(key, value, fence, options, Set.of());
  }

  /** Like the other fill, with tags besides the cache's own. The fence covers all of them. */
  CompletableFuture<Boolean> fill(
      K key, @Nullable V value, Fence fence, Set<FillOption> options, Set<String> tags);

  /**
   * Puts the value, unless this node or Redis knows of a change to the key since the fence. A
   * change that has reached only the bus removes the value when it is imported.
   *
   * @param toInvalidate other keys to invalidate in the same round trip
   * @throws IllegalArgumentException if the key cannot be stored
   */
  default CompletableFuture<PutOutcome> putIfUnchanged(
      K key, V value, Fence fence, List<K> toInvalidate) {
    return putIfUnchanged(key, value, fence, toInvalidate, Set.of());
  }

  /** Like the other put, with tags besides the cache's own. The fence covers all of them. */
  CompletableFuture<PutOutcome> putIfUnchanged(
      K key, V value, Fence fence, List<K> toInvalidate, Set<String> tags);

  /**
   * Like {@link TieredCache#get(Object, Loader)}, with further tags for the result, or for null.
   */
  @Nullable V get(
      K key, Loader<? super K, ? extends V> loader, Function<@Nullable V, Set<String>> tagsOf);

  /** Like {@link #get}, without blocking. */
  CompletableFuture<@Nullable V> getAsync(
      K key,
      Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader,
      Function<@Nullable V, Set<String>> tagsOf);

  /**
   * Lets keys of this cache act as tags, for an adapter whose values list their tokens themselves.
   * It finds or makes each key's token, which any change of the key removes. What was read after
   * the fence is then valid for as long as the keys hold these tokens.
   *
   * @param newToken makes a random token. A value of another class under a key is replaced.
   * @return the tokens in the keys' order; or null if a key is locked, is out of reach, or may have
   *     changed since the fence
   */
  CompletableFuture<@Nullable List<V>> stamp(
      List<K> keys, Fence fence, Supplier<? extends V> newToken);

  /**
   * Reports that the caller read the origin itself, and that this threw. If it is an outage, the
   * future yields the key's backup, or null. Any other exception ends the backup on all nodes, and
   * the future yields null, as it does if strict reads cannot catch up. It does not fail, and a
   * cache without a backup does no I/O.
   */
  CompletableFuture<@Nullable V> reportFailure(K key, Throwable thrown);

  /** Adds an observer of the cache's loads and of its closing. */
  void addObserver(CacheObserver observer);

  /** Has the cache report its steps under the span that the function finds on a thread. */
  void traceWith(Supplier<Span> currentSpan);

  /** Detaches the cache from its manager, so that its name is free. Redis keeps its records. */
  void close();

  /** How a fenced put has ended. */
  enum PutOutcome {
    /** The value is stored, and the other keys are invalidated. */
    STORED,
    /** Redis found the key changed, and has invalidated it along with the other keys. */
    INVALIDATED,
    /**
     * The caller must invalidate all the keys. Another writer may have been the earlier one at the
     * origin, Redis may be down, or the value may not be storable.
     */
    NOT_RECORDED
  }

  /** How a {@link #fill} departs from the default. */
  enum FillOption {
    /**
     * The caller has found the key missing, so send the value without looking first. That saves a
     * round trip if the key is still missing, and costs one otherwise.
     */
    AFTER_MISS,
    /** Replace a fresh record too. */
    OVERWRITE,
    /** If Redis is unreachable, store in L1 alone. Locks cannot be seen then. */
    LOCAL_IN_OUTAGE
  }
}
