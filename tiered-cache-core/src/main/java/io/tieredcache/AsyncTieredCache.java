package io.tieredcache;

import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The operations of a {@link TieredCache}, as futures.
 *
 * <p>No call blocks or throws. Every failure, even a null argument, arrives through the future, as
 * the exception that the blocking call would throw. A stage that is added directly to the future
 * sees that exception itself, not a {@link java.util.concurrent.CompletionException} around it.
 *
 * <p>A future is either complete on return, as for an L1 hit, or is completed on a small pool that
 * the manager owns, never on an I/O thread. Dependent stages that may block belong on an executor
 * of their own. Loaders that return a stage are called on that pool too, and blocking ones on the
 * manager's {@linkplain ManagerBuilder#executor executor}.
 *
 * <p>One node's changes of a key take effect in the order of their calls. Cancelling a future
 * affects neither other callers nor a change that is under way.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public interface AsyncTieredCache<K, V> {

  /** See {@link TieredCache#get(Object)}. */
  CompletableFuture<@Nullable V> get(K key);

  /** See {@link TieredCache#get(Object, Loader)}. The loader must not block. */
  CompletableFuture<@Nullable V> get(
      K key, Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader);

  /** See {@link TieredCache#get(Object, Loader, CallOptions)}. The loader must not block. */
  CompletableFuture<@Nullable V> get(
      K key,
      Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader,
      CallOptions options);

  /** See {@link TieredCache#getIfPresent}. */
  CompletableFuture<@Nullable V> getIfPresent(K key);

  /** See {@link TieredCache#lookup}. */
  CompletableFuture<Lookup<V>> lookup(K key);

  /** See {@link TieredCache#lookupIfPresent}. */
  CompletableFuture<Lookup<V>> lookupIfPresent(K key);

  /** See {@link TieredCache#getAll(Iterable)}. */
  CompletableFuture<Map<K, V>> getAll(Iterable<? extends K> keys);

  /** See {@link TieredCache#getAll(Iterable, BulkLoader)}. The loader must not block. */
  CompletableFuture<Map<K, V>> getAll(
      Iterable<? extends K> keys,
      Function<? super Set<K>, ? extends CompletionStage<? extends Map<K, ? extends V>>> loader);

  /** See {@link TieredCache#getAllPresent}. */
  CompletableFuture<Map<K, V>> getAllPresent(Iterable<? extends K> keys);

  /** See {@link TieredCache#put(Object, Object)}. */
  CompletableFuture<Void> put(K key, V value);

  /** See {@link TieredCache#put(Object, Object, Duration)}. */
  CompletableFuture<Void> put(K key, V value, Duration lifetime);

  /** See {@link TieredCache#put(Object, Object, CallOptions)}. */
  CompletableFuture<Void> put(K key, V value, CallOptions options);

  /** See {@link TieredCache#putAll}. */
  CompletableFuture<Void> putAll(Map<? extends K, ? extends V> entries);

  /** See {@link TieredCache#invalidate}. */
  CompletableFuture<Void> invalidate(K key);

  /** See {@link TieredCache#invalidateAll}. */
  CompletableFuture<Void> invalidateAll(Iterable<? extends K> keys);

  /** See {@link TieredCache#expire}. */
  CompletableFuture<Void> expire(K key);

  /** See {@link TieredCache#refresh}. */
  CompletableFuture<@Nullable V> refresh(K key);

  /** See {@link TieredCache#clear}. */
  CompletableFuture<Void> clear();

  /** See {@link TieredCache#compute}. The function runs on another thread and must not block. */
  CompletableFuture<@Nullable V> compute(
      K key, BiFunction<? super K, ? super @Nullable V, ? extends @Nullable V> function);

  /** See {@link TieredCache#putIfAbsent}. */
  CompletableFuture<@Nullable V> putIfAbsent(K key, V value);

  /** See {@link TieredCache#replace}. */
  CompletableFuture<Boolean> replace(K key, V expected, V value);
}
