package io.tieredcache.internal.manager;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.tieredcache.AsyncTieredCache;
import io.tieredcache.CallOptions;
import io.tieredcache.Lookup;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.read.Origin;
import io.tieredcache.internal.runtime.Futures;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A cache, for callers that do not wait. Every call goes through {@link Futures#detach}, so that
 * all fail alike, and a caller's future is no part of the engine's work.
 */
final class DefaultAsyncTieredCache<K, V> implements AsyncTieredCache<K, V> {
  private final CacheEngine<K, V> engine;
  private final LocalCache<K, V> cache;
  private final PathSelector<K, V> paths;

  DefaultAsyncTieredCache(CacheEngine<K, V> engine, PathSelector<K, V> paths) {
    this.engine = engine;
    this.cache = engine.cache;
    this.paths = paths;
  }

  @Override
  public CompletableFuture<@Nullable V> get(K key) {
    return value(key, () -> engine.origin);
  }

  @Override
  public CompletableFuture<@Nullable V> get(
      K key, Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader) {
    return value(key, () -> Origin.ofAsync(loader));
  }

  @Override
  public CompletableFuture<@Nullable V> get(
      K key,
      Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader,
      CallOptions options) {
    return value(key, () -> Origin.<K, V>ofAsync(loader).with(options));
  }

  @Override
  public CompletableFuture<@Nullable V> getIfPresent(K key) {
    return value(key, () -> null);
  }

  private CompletableFuture<@Nullable V> value(K key, Supplier<@Nullable Origin<K, V>> origin) {
    try {
      V value = paths.getIfLocal(key);
      return value != null
          ? completedFuture(value)
          : start(() -> paths.reads().lookupAsync(key, origin.get()).thenApply(Lookup::value));
    } catch (RuntimeException e) {
      return failedFuture(e);
    }
  }

  @Override
  public CompletableFuture<Lookup<V>> lookup(K key) {
    return start(() -> paths.reads().lookupAsync(key, engine.origin));
  }

  @Override
  public CompletableFuture<Lookup<V>> lookupIfPresent(K key) {
    return start(() -> paths.reads().lookupAsync(key, null));
  }

  @Override
  public CompletableFuture<Map<K, V>> getAll(Iterable<? extends K> keys) {
    return start(() -> paths.bulkReads().getAll(keys, cache.asyncCaller(), engine.origin));
  }

  @Override
  public CompletableFuture<Map<K, V>> getAll(
      Iterable<? extends K> keys,
      Function<? super Set<K>, ? extends CompletionStage<? extends Map<K, ? extends V>>> loader) {
    return start(
        () -> paths.bulkReads().getAll(keys, cache.asyncCaller(), Origin.ofAsyncBulk(loader)));
  }

  @Override
  public CompletableFuture<Map<K, V>> getAllPresent(Iterable<? extends K> keys) {
    return start(() -> paths.bulkReads().getAll(keys, cache.asyncCaller(), null));
  }

  @Override
  public CompletableFuture<Void> put(K key, V value) {
    return put(key, value, CallOptions.defaults());
  }

  @Override
  public CompletableFuture<Void> put(K key, V value, Duration lifetime) {
    return start(
        () ->
            paths
                .asyncWrites()
                .put(key, value, () -> CallOptions.defaults().withLifetime(lifetime)));
  }

  @Override
  public CompletableFuture<Void> put(K key, V value, CallOptions options) {
    return start(() -> paths.asyncWrites().put(key, value, () -> options));
  }

  @Override
  public CompletableFuture<Void> putAll(Map<? extends K, ? extends V> entries) {
    return start(() -> paths.asyncWrites().putAll(entries));
  }

  @Override
  public CompletableFuture<Void> invalidate(K key) {
    return start(() -> paths.asyncWrites().invalidate(List.of(key)));
  }

  @Override
  public CompletableFuture<Void> invalidateAll(Iterable<? extends K> keys) {
    return start(() -> paths.asyncWrites().invalidate(keys));
  }

  @Override
  public CompletableFuture<Void> expire(K key) {
    return start(() -> paths.asyncWrites().expire(key));
  }

  @Override
  public CompletableFuture<@Nullable V> refresh(K key) {
    return start(
        () ->
            paths
                .reads()
                .reload(
                    key,
                    cache.asyncCaller(),
                    engine.requireOrigin("refresh"),
                    paths.asyncWrites()));
  }

  @Override
  public CompletableFuture<Void> clear() {
    return start(() -> paths.asyncWrites().clear());
  }

  @Override
  public CompletableFuture<@Nullable V> compute(
      K key, BiFunction<? super K, ? super @Nullable V, ? extends @Nullable V> function) {
    return start(() -> paths.updater().compute(cache.asyncCaller(), key, function));
  }

  @Override
  public CompletableFuture<@Nullable V> putIfAbsent(K key, V value) {
    return start(() -> paths.updater().putIfAbsent(cache.asyncCaller(), key, value));
  }

  @Override
  public CompletableFuture<Boolean> replace(K key, V expected, V value) {
    return start(() -> paths.updater().replace(cache.asyncCaller(), key, expected, value));
  }

  /** A call may end on an I/O thread or a timer, where the caller's stages must not run. */
  private <T extends @Nullable Object> CompletableFuture<T> start(
      Supplier<CompletableFuture<T>> call) {
    return Futures.detach(call, cache.steps);
  }
}
