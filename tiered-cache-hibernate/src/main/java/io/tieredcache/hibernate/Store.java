package io.tieredcache.hibernate;

import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheException;
import io.tieredcache.spi.CacheAccess;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A region's cache, and which of its keys the open transactions of this JVM have written. Those are
 * misses for every session here, since several sessions can share one transaction.
 */
final class Store<V> {
  final TieredCache<String, V> cache;
  final CacheAccess<String, V> access;
  final boolean strict;

  private final Map<String, Integer> writers = new ConcurrentHashMap<>();
  private final AtomicInteger writersOfAll = new AtomicInteger();
  private final AtomicBoolean warned = new AtomicBoolean();

  Store(TieredCache<String, V> cache, boolean strict) {
    this.cache = cache;
    this.access = CacheAccess.of(cache);
    this.strict = strict;
  }

  /** Returns the fresh value, or null. Any fault is a miss. */
  @Nullable V get(String key) {
    if (writersOfAll.get() > 0 || (!writers.isEmpty() && writers.containsKey(key))) {
      return null;
    }
    try {
      return cache.getIfPresent(key);
    } catch (TieredCacheException | IllegalStateException interruptedOrClosed) {
      return null;
    }
  }

  /** Returns the value if it is valid. Another node may have replaced one that is not. */
  @Nullable V getIf(String key, Predicate<V> valid) {
    V value = get(key);
    if (value == null || valid.test(value)) {
      return value;
    }
    access.dropLocally(key);
    value = get(key);
    return value != null && valid.test(value) ? value : null;
  }

  /** Counts a transaction in or out as a writer of the key, or with null of all keys. */
  void countWriter(@Nullable String key, int step) {
    if (key == null) {
      writersOfAll.addAndGet(step);
    } else {
      writers.merge(key, step, (a, b) -> a + b == 0 ? null : a + b);
    }
  }

  void warnOfUncacheable(Throwable cause) {
    if (!warned.getAndSet(true)) {
      Unit.log.warn(
          "Some data cannot be cached in region {}, and is read from the database instead",
          cache.name(),
          cause);
    }
  }
}
