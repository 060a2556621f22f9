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
 * The operations of a {@link TieredCache}, as futures. No call blocks, and failures arrive through
 * the future. Cancelling one affects neither other callers nor a change that is under way.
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
