package io.tieredcache.hibernate.internal.transaction;

import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheException;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.LockAccess;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A region's cache, and which of its keys the open transactions of this JVM have written. Those are
 * misses for every session here, since several sessions can share one transaction.
 */
public final class RegionStore<V> {
  public final TieredCache<String, V> cache;
  public final LockAccess<String, V> access;
  public final boolean strict;

  private final Map<String, Integer> writers = new ConcurrentHashMap<>();
  private final AtomicInteger writersOfAll = new AtomicInteger();
  private final AtomicBoolean warned = new AtomicBoolean();

  /**
   * A transaction catches up once for all its reads, so the cache's own strict reads are not used.
   */
  public RegionStore(TieredCache<String, V> built) {
    strict = LockAccess.of(built).hasStrictReads();
    cache = LockAccess.of(built).withoutStrictReads();
    access = LockAccess.of(cache);
  }

  /** Returns the fresh value, or null. Any fault is a miss. */
  public @Nullable V get(String key) {
    if (isBeingWritten(key)) {
      return null;
    }
    try {
      return cache.getIfPresent(key);
    } catch (TieredCacheException | IllegalStateException interruptedOrClosed) {
      return null;
    }
  }

  /**
   * Returns what the function finds valid in the value, or null. Another node may have replaced a
   * value that is not valid.
   */
  public <R> @Nullable R getValid(String key, Function<V, @Nullable R> validPart) {
    V value = get(key);
    R valid = value == null ? null : validPart.apply(value);
    if (value == null || valid != null) {
      return valid;
    }
    access.dropLocally(key);
    value = get(key);
    return value == null ? null : validPart.apply(value);
  }

  private boolean isBeingWritten(String key) {
    return writersOfAll.get() > 0 || (!writers.isEmpty() && writers.containsKey(key));
  }

  /** Returns whether this node knows of no write to the keys since the fence, ended or not. */
  boolean areUnchanged(List<String> keys, Fence fence) {
    return keys.stream().noneMatch(this::isBeingWritten) && !mayHaveChanged(keys, fence);
  }

  public boolean mayHaveChanged(List<String> keys, Fence fence) {
    return keys.stream().anyMatch(key -> access.hasChangedSince(key, fence));
  }

  /** Returns whether just one open transaction of this JVM has written the key. */
  boolean hasOneWriter(String key) {
    return writersOfAll.get() == 0 && writers.getOrDefault(key, 0) == 1;
  }

  /** Counts a transaction in or out as a writer of the key, or with null of all keys. */
  void countWriter(@Nullable String key, int step) {
    if (key == null) {
      writersOfAll.addAndGet(step);
    } else {
      writers.merge(key, step, (a, b) -> a + b == 0 ? null : a + b);
    }
  }

  public void warnOfUncacheable(Throwable cause) {
    if (!warned.getAndSet(true)) {
      Log.log.warn(
          "Some data cannot be cached in region {}, and is read from the database instead",
          cache.name(),
          cause);
    }
  }
}
