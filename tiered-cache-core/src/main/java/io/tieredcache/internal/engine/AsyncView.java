package io.tieredcache.internal.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.tieredcache.AsyncTieredCache;
import io.tieredcache.CallOptions;
import io.tieredcache.Lookup;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.spi.Change;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The engine, for callers that do not wait. Each gets a future that is no part of the engine's. */
final class AsyncView<K, V> implements AsyncTieredCache<K, V> {
  private final Engine<K, V> engine;

  private final boolean strict;

  AsyncView(Engine<K, V> engine, boolean strict) {
    this.strict = strict;
    this.engine = engine;
  }

  @Override
  public CompletableFuture<@Nullable V> get(K key) {
    return value(key, engine.origin);
  }

  @Override
  public CompletableFuture<@Nullable V> get(
      K key, Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader) {
    return value(key, Origin.ofAsync(loader));
  }

  @Override
  public CompletableFuture<@Nullable V> getIfPresent(K key) {
    return value(key, null);
  }

  private CompletableFuture<@Nullable V> value(K key, @Nullable Origin<K, V> origin) {
    try {
      Entry<V> hit = strict ? null : engine.hit(key);
      return hit != null
          ? completedFuture(engine.values.valueOf(hit))
          : read(key, origin).thenApply(engine.values::valueOf);
    } catch (RuntimeException e) {
      return failedFuture(e);
    }
  }

  @Override
  public CompletableFuture<Lookup<V>> lookup(K key) {
    return onSteps(() -> read(key, engine.origin).thenApply(engine.reads::lookupOf));
  }

  @Override
  public CompletableFuture<Lookup<V>> lookupIfPresent(K key) {
    return onSteps(() -> read(key, null).thenApply(engine.reads::lookupOf));
  }

  private CompletableFuture<Found<V>> read(K key, @Nullable Origin<K, V> origin) {
    if (!strict) {
      return read(key, null, origin);
    }
    K copy = engine.copyOf(key);
    Caller caller = engine.detachedCaller();
    return engine.node.syncAsync().thenCompose(synced -> read(copy, caller, origin));
  }

  private CompletableFuture<Found<V>> read(
      K key, @Nullable Caller caller, @Nullable Origin<K, V> origin) {
    Found<V> found = engine.reads.probe(key);
    return found != null
        ? completedFuture(engine.reads.answer(key, found, false))
        : engine.reads.fetch(key, caller != null ? caller : engine.detachedCaller(), origin);
  }

  private CompletableFuture<Map<K, V>> readAll(
      Iterable<? extends K> keys, @Nullable Origin<K, V> origin) {
    Caller caller = engine.detachedCaller();
    if (!strict) {
      return engine.reads.getAll(keys, caller, origin);
    }
    List<K> copies = new ArrayList<>();
    keys.forEach(key -> copies.add(engine.copyOf(key)));
    return engine
        .node
        .syncAsync()
        .thenCompose(synced -> engine.reads.getAll(copies, caller, origin));
  }

  @Override
  public CompletableFuture<Map<K, V>> getAll(Iterable<? extends K> keys) {
    return onSteps(() -> readAll(keys, engine.origin));
  }

  @Override
  public CompletableFuture<Map<K, V>> getAll(
      Iterable<? extends K> keys,
      Function<? super Set<K>, ? extends CompletionStage<? extends Map<K, ? extends V>>> loader) {
    return onSteps(() -> readAll(keys, Origin.ofAsyncBulk(loader)));
  }

  @Override
  public CompletableFuture<Map<K, V>> getAllPresent(Iterable<? extends K> keys) {
    return onSteps(() -> readAll(keys, null));
  }

  @Override
  public CompletableFuture<Void> put(K key, V value) {
    return put(key, value, CallOptions.defaults());
  }

  @Override
  public CompletableFuture<Void> put(K key, V value, Duration lifetime) {
    return offIoThread(
        () -> engine.asyncWrites.put(key, value, CallOptions.defaults().withLifetime(lifetime)));
  }

  @Override
  public CompletableFuture<Void> put(K key, V value, CallOptions options) {
    return offIoThread(() -> engine.asyncWrites.put(key, value, options));
  }

  @Override
  public CompletableFuture<Void> putAll(Map<? extends K, ? extends V> entries) {
    return offIoThread(() -> engine.asyncWrites.putAll(entries));
  }

  @Override
  public CompletableFuture<Void> invalidate(K key) {
    return offIoThread(() -> engine.asyncWrites.invalidate(List.of(key)));
  }

  @Override
  public CompletableFuture<Void> invalidateAll(Iterable<? extends K> keys) {
    return offIoThread(() -> engine.asyncWrites.invalidate(keys));
  }

  @Override
  public CompletableFuture<Void> expire(K key) {
    return offIoThread(() -> engine.asyncWrites.expire(key));
  }

  @Override
  public CompletableFuture<@Nullable V> refresh(K key) {
    return onSteps(
        () -> engine.reads.reload(key, engine.detachedCaller()).thenApply(engine.values::valueOf));
  }

  @Override
  public CompletableFuture<Void> clear() {
    return offIoThread(() -> engine.asyncWrites.changeAll(Change.Kind.INVALIDATE, 0, 0));
  }

  @Override
  public CompletableFuture<@Nullable V> compute(
      K key, BiFunction<? super K, ? super @Nullable V, ? extends @Nullable V> function) {
    return onSteps(() -> Atomics.compute(engine, engine.detachedCaller(), key, function));
  }

  @Override
  public CompletableFuture<@Nullable V> putIfAbsent(K key, V value) {
    return onSteps(() -> Atomics.putIfAbsent(engine, engine.detachedCaller(), key, value));
  }

  @Override
  public CompletableFuture<Boolean> replace(K key, V expected, V value) {
    return onSteps(() -> Atomics.replace(engine, engine.detachedCaller(), key, expected, value));
  }

  /** For calls whose last step runs on the pool anyway. */
  private static <T extends @Nullable Object> CompletableFuture<T> onSteps(
      Supplier<CompletableFuture<T>> call) {
    return Futures.detach(call, Runnable::run);
  }

  private CompletableFuture<Void> offIoThread(Supplier<CompletableFuture<Void>> call) {
    return Futures.detach(call, engine.node.steps);
  }
}
