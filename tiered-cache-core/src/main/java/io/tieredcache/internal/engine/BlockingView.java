package io.tieredcache.internal.engine;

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
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.runtime.Checks;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.spi.Change;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The engine, for callers that wait.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public final class BlockingView<K, V> implements TieredCache<K, V> {
  private static final int MAX_WARM_UP_BATCH = 1_000;

  private final Engine<K, V> engine;
  private final AsyncView<K, V> async;

  private final boolean strict;

  BlockingView(Engine<K, V> engine, boolean strict) {
    this.engine = engine;
    this.strict = strict;
    this.async = new AsyncView<>(engine, strict);
  }

  @Override
  public <T> T unwrap(Class<T> type) {
    return CacheAccess.class.isAssignableFrom(type)
        ? type.cast(new AdapterView<>(engine, strict))
        : TieredCache.super.unwrap(type);
  }

  @Override
  public String name() {
    return engine.name;
  }

  @Override
  public @Nullable V get(K key) {
    Entry<V> hit = strict ? null : engine.hit(key);
    return hit != null ? engine.values.valueOf(hit) : value(key, engine.origin);
  }

  @Override
  public @Nullable V get(K key, Loader<? super K, ? extends V> loader) {
    Entry<V> hit = strict ? null : engine.hit(key);
    return hit != null ? engine.values.valueOf(hit) : value(key, Origin.of(loader));
  }

  @Override
  public @Nullable V getIfPresent(K key) {
    Entry<V> hit = strict ? null : engine.hit(key);
    return hit != null ? engine.values.valueOf(hit) : value(key, null);
  }

  @Override
  public Lookup<V> lookup(K key) {
    return engine.reads.lookupOf(read(key, engine.origin));
  }

  @Override
  public Lookup<V> lookupIfPresent(K key) {
    return engine.reads.lookupOf(read(key, null));
  }

  private @Nullable V value(K key, @Nullable Origin<K, V> origin) {
    return engine.values.valueOf(read(key, origin));
  }

  private Found<V> read(K key, @Nullable Origin<K, V> origin) {
    if (strict) {
      engine.node.sync();
    }
    Found<V> found = engine.reads.probe(key);
    return found != null ? engine.reads.answer(key, found, false) : engine.reads.await(key, origin);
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
    if (strict) {
      engine.node.sync();
    }
    Mailbox caller = new Mailbox(engine);
    return caller.await(engine.reads.getAll(keys, caller, origin));
  }

  @Override
  public void put(K key, V value) {
    put(key, value, CallOptions.defaults());
  }

  @Override
  public void put(K key, V value, Duration lifetime) {
    put(key, value, CallOptions.defaults().withLifetime(lifetime));
  }

  @Override
  public void put(K key, V value, CallOptions options) {
    Futures.await(engine.writes.put(key, value, options));
  }

  @Override
  public void putAll(Map<? extends K, ? extends V> entries) {
    Futures.await(engine.writes.putAll(entries));
  }

  @Override
  public void invalidate(K key) {
    invalidateAll(List.of(key));
  }

  @Override
  public void invalidateAll(Iterable<? extends K> keys) {
    Futures.await(engine.writes.invalidate(keys));
  }

  @Override
  public void expire(K key) {
    Futures.await(engine.writes.expire(key));
  }

  @Override
  public @Nullable V refresh(K key) {
    Mailbox caller = new Mailbox(engine);
    return engine.values.valueOf(caller.await(engine.reads.reload(key, caller)));
  }

  @Override
  public void clear() {
    Futures.await(engine.writes.changeAll(Change.Kind.INVALIDATE, 0, 0));
  }

  @Override
  public @Nullable V compute(
      K key, BiFunction<? super K, ? super @Nullable V, ? extends @Nullable V> function) {
    Mailbox caller = new Mailbox(engine);
    return caller.awaitUninterruptibly(Atomics.compute(engine, caller, key, function));
  }

  @Override
  public @Nullable V putIfAbsent(K key, V value) {
    Mailbox caller = new Mailbox(engine);
    return caller.awaitUninterruptibly(Atomics.putIfAbsent(engine, caller, key, value));
  }

  @Override
  public boolean replace(K key, V expected, V value) {
    Mailbox caller = new Mailbox(engine);
    return caller.awaitUninterruptibly(Atomics.replace(engine, caller, key, expected, value));
  }

  @Override
  public long warmUp(Stream<? extends K> keys, int keysPerSecond, LongConsumer progress) {
    Origin<K, V> origin = engine.requireOrigin("warmUp");
    Checks.positive("keysPerSecond", keysPerSecond);
    int batchSize = Math.max(1, Math.min(MAX_WARM_UP_BATCH, keysPerSecond / 10));
    RateLimiter<Object> pace =
        RateLimiter.smoothBuilder(Duration.ofSeconds(batchSize).dividedBy(keysPerSecond)).build();
    long count = 0;
    for (Iterator<List<K>> batches =
            Iterators.partition(keys.<K>map(key -> key).iterator(), batchSize);
        batches.hasNext(); ) {
      List<K> batch = batches.next();
      try {
        pace.acquirePermit();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new TieredCacheException("Interrupted while warming up " + engine.subject, e);
      }
      readAll(batch, origin);
      count += batch.size();
      progress.accept(count);
    }
    return count;
  }

  @Override
  public CompletableFuture<Void> rebuildBloomFilter() {
    if (engine.bloom == null) {
      throw new IllegalStateException("The " + engine.subject + " has no bloomGuard");
    }
    return Futures.detach(engine.bloom::rebuild, engine.node.steps);
  }

  @Override
  public List<K> hottestKeys(int limit) {
    return engine.local.hottest(limit).stream().map(engine::copyOf).toList();
  }

  @Override
  public CacheStats stats() {
    return engine.counters.snapshot(engine.local, engine.guard);
  }

  @Override
  public AsyncTieredCache<K, V> async() {
    return async;
  }

  @Override
  public String toString() {
    return engine.subject;
  }
}
