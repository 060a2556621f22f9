package io.tieredcache.internal.rows;

import io.tieredcache.TieredCache;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.RowSubscriber;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.spi.RowChange;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** What some row changes outdate. Each key is invalidated once, and each cache cleared once. */
final class InvalidationBatch implements RowSubscriber.Outdated {
  private final Map<TieredCache<?, ?>, Set<Object>> keys = new HashMap<>();
  private final Set<TieredCache<?, ?>> cleared = new HashSet<>();
  private final RowMonitor monitor;

  InvalidationBatch(RowMonitor monitor) {
    this.monitor = monitor;
  }

  @Override
  public <K> void key(TieredCache<K, ?> cache, K key) {
    if (!cleared.contains(cache)) {
      // Copying refuses a key without a text now. Later it would fail the batch for ever.
      K checked = CacheAccess.of(cache).copyOfKey(key);
      keys.computeIfAbsent(cache, unused -> new HashSet<>()).add(checked);
    }
  }

  @Override
  public void all(TieredCache<?, ?> cache) {
    cleared.add(cache);
    keys.remove(cache);
  }

  @Override
  public void untraceable(TieredCache<?, ?> cache, String mapping, RowChange change) {
    if (!cleared.contains(cache)) {
      monitor.onUntraceable(cache.name(), mapping, change);
      all(cache);
    }
  }

  int size() {
    return cleared.size() + keys.values().stream().mapToInt(Set::size).sum();
  }

  /** Returns a batch that covers this one, and takes next to no memory. */
  InvalidationBatch asClears() {
    InvalidationBatch clears = new InvalidationBatch(monitor);
    keys.keySet().forEach(clears::all);
    cleared.forEach(clears::all);
    return clears;
  }

  /** Completes once Redis or the bus has recorded all changes. */
  CompletableFuture<Void> apply() {
    List<CompletableFuture<Void>> changes = new ArrayList<>();
    cleared.forEach(cache -> changes.add(cache.async().clear()));
    keys.forEach((cache, ofCache) -> changes.add(invalidate(cache, ofCache)));
    return Futures.all(changes);
  }

  @SuppressWarnings("unchecked") // The keys were added for this cache.
  private static <K> CompletableFuture<Void> invalidate(TieredCache<K, ?> cache, Set<?> keys) {
    return cache.async().invalidateAll((Set<K>) keys);
  }
}
