package io.tieredcache.internal.manager;

import com.google.common.collect.Iterators;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.failsafe.RateLimiter;
import io.tieredcache.AsyncTieredCache;
import io.tieredcache.BulkLoader;
import io.tieredcache.CacheStats;
import io.tieredcache.CallOptions;
import io.tieredcache.Loader;
import io.tieredcache.Lookup;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheException;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.internal.cache.BlockingCaller;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.read.Origin;
import io.tieredcache.internal.runtime.Checks;
import io.tieredcache.internal.runtime.Futures;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A cache, for callers that wait. */
final class DefaultTieredCache<K, V> implements TieredCache<K, V> {
  private static final int MAX_WARM_UP_BATCH = 1_000;

  private final CacheEngine<K, V> engine;
  private final LocalCache<K, V> cache;
  private final PathSelector<K, V> paths;

  private final AsyncTieredCache<K, V> async;
  private final CacheAccess<K, V> access;

  DefaultTieredCache(CacheEngine<K, V> engine, PathSelector<K, V> paths) {
    this.engine = engine;
    this.cache = engine.cache;
    this.paths = paths;

    this.async = new DefaultAsyncTieredCache<>(engine, paths);
    this.access = new DefaultCacheAccess<>(engine, paths);
  }

  @Override
  public <T> T unwrap(Class<T> type) {
    return !type.isInstance(this) && type.isInstance(access)
        ? type.cast(access)
        : TieredCache.super.unwrap(type);
  }

  @Override
  public String name() {
    return cache.name;
  }

  @Override
  public @Nullable V get(K key) {
    V value = paths.getIfLocal(key);
    return value != null ? value : lookup(key).value();
  }

  @Override
  public @Nullable V get(K key, Loader<? super K, ? extends V> loader) {
    V value = paths.getIfLocal(key);
    return value != null ? value : paths.reads().lookup(key, Origin.of(loader)).value();
  }

  @Override
  public @Nullable V get(K key, Loader<? super K, ? extends V> loader, CallOptions options) {
    V value = paths.getIfLocal(key);
    return value != null
        ? value
        : paths.reads().lookup(key, Origin.<K, V>of(loader).with(options)).value();
  }

  @Override
  public @Nullable V getIfPresent(K key) {
    V value = paths.getIfLocal(key);
    return value != null ? value : lookupIfPresent(key).value();
  }

  @Override
  public Lookup<V> lookup(K key) {
    return paths.reads().lookup(key, engine.origin);
  }

  @Override
  public Lookup<V> lookupIfPresent(K key) {
    return paths.reads().lookup(key, null);
  }

  @Override
  public Map<K, V> getAll(Iterable<? extends K> keys) {
    return readAll(keys, engine.origin);
  }

  @Override
  public Map<K, V> getAll(Iterable<? extends K> keys, BulkLoader<K, V> loader) {
    return readAll(keys, Origin.ofBulk(loader));
  }

  @Override
  public Map<K, V> getAllPresent(Iterable<? extends K> keys) {
    return readAll(keys, null);
  }

  @CanIgnoreReturnValue
  private Map<K, V> readAll(Iterable<? extends K> keys, @Nullable Origin<K, V> origin) {
    BlockingCaller caller = new BlockingCaller(cache);
    return caller.await(paths.bulkReads().getAll(keys, caller, origin));
  }

  @Override
  public void put(K key, V value) {
    put(key, value, CallOptions.defaults());
  }

  @Override
  public void put(K key, V value, Duration lifetime) {
    Futures.await(
        paths.writes().put(key, value, () -> CallOptions.defaults().withLifetime(lifetime)));
  }

  @Override
  public void put(K key, V value, CallOptions options) {
    Futures.await(paths.writes().put(key, value, () -> options));
  }

  @Override
  public void putAll(Map<? extends K, ? extends V> entries) {
    Futures.await(paths.writes().putAll(entries));
  }

  @Override
  public void invalidate(K key) {
    invalidateAll(List.of(key));
  }

  @Override
  public void invalidateAll(Iterable<? extends K> keys) {
    Futures.await(paths.writes().invalidate(keys));
  }

  @Override
  public void expire(K key) {
    Futures.await(paths.writes().expire(key));
  }

  @Override
  public @Nullable V refresh(K key) {
    BlockingCaller caller = new BlockingCaller(cache);
    return caller.await(
        paths.reads().reload(key, caller, engine.requireOrigin("refresh"), paths.writes()));
  }

  @Override
  public void clear() {
    Futures.await(paths.writes().clear());
  }

  @Override
  public @Nullable V compute(
      K key, BiFunction<? super K, ? super @Nullable V, ? extends @Nullable V> function) {
    BlockingCaller caller = new BlockingCaller(cache);
    return caller.awaitUninterruptibly(paths.updater().compute(caller, key, function));
  }

  @Override
  public @Nullable V putIfAbsent(K key, V value) {
    BlockingCaller caller = new BlockingCaller(cache);
    return caller.awaitUninterruptibly(paths.updater().putIfAbsent(caller, key, value));
  }

  @Override
  public boolean replace(K key, V expected, V value) {
    BlockingCaller caller = new BlockingCaller(cache);
    return caller.awaitUninterruptibly(paths.updater().replace(caller, key, expected, value));
  }

  @Override
  public long warmUp(Stream<? extends K> keys, int keysPerSecond, LongConsumer progress) {
    Origin<K, V> origin = engine.requireOrigin("warmUp");
    Checks.positive("keysPerSecond", keysPerSecond);
    int batchSize = Math.max(1, Math.min(MAX_WARM_UP_BATCH, keysPerSecond / 10));
    RateLimiter<Object> pace =
        RateLimiter.smoothBuilder(Duration.ofSeconds(batchSize).dividedBy(keysPerSecond)).build();
    Iterator<List<K>> batches = Iterators.partition(keys.<K>map(key -> key).iterator(), batchSize);
    long count = 0;
    while (batches.hasNext()) {
      List<K> batch = batches.next();
      try {
        pace.acquirePermit();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new TieredCacheException("Interrupted while warming up " + this, e);
      }
      readAll(batch, origin);
      count += batch.size();
      progress.accept(count);
    }
    return count;
  }

  @Override
  public CompletableFuture<Void> rebuildBloomFilter() {
    return Futures.detach(
        () ->
            engine
                .bloom()
                .orElseThrow(() -> new IllegalStateException("The " + this + " has no bloomGuard"))
                .rebuild(),
        cache.steps);
  }

  @Override
  public List<K> hottestKeys(int limit) {
    return cache.l1.hottest(limit).stream().map(cache.keys::defensiveCopy).toList();
  }

  @Override
  public CacheStats stats() {
    return engine.snapshot();
  }

  @Override
  public AsyncTieredCache<K, V> async() {
    return async;
  }

  @Override
  public String toString() {
    return cache.toString();
  }
}
