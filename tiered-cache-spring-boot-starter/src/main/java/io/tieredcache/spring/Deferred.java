package io.tieredcache.spring;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.tieredcache.spi.CacheAccess;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.cache.support.SimpleValueWrapper;

/** One transaction's changes and fills of one cache. The transaction guards it. */
final class Deferred implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(Deferred.class);

  /** Past this the whole cache is cleared instead. */
  private static final int MAX_CHANGES = 100_000;

  /** Past this fills are dropped, and puts become evictions. */
  private static final int MAX_VALUES = 10_000;

  /** Likewise, for the size of the values. */
  private static final long MAX_BYTES = 64 << 20;

  private final SpringCache cache;
  private final Set<Object> changed = new HashSet<>();
  private final Map<Object, Value> puts = new HashMap<>();
  private final Map<Object, Value> fills = new HashMap<>();
  private final long putFence;
  private long fillFence;
  private long bytes;
  private boolean cleared;
  private boolean announced;

  Deferred(SpringCache cache, long fence) {
    this.cache = cache;
    this.putFence = fence == Snapshots.UNKNOWN ? CacheAccess.fence(cache.manager) : fence;
  }

  boolean hasChanged(Object key) {
    return cleared || changed.contains(key);
  }

  @Nullable ValueWrapper read(Miss miss) {
    Value filled = fills.get(miss.key());
    Value value = filled != null && !miss.isOvertaken() ? filled : puts.get(miss.key());
    return value == null ? null : new SimpleValueWrapper(value.copy());
  }

  void put(Object key, @Nullable Object value) {
    evict(key);
    if (puts.size() < MAX_VALUES && bytes < MAX_BYTES) {
      puts.put(cache.access.copyOfKey(key), new Value(value));
    }
  }

  void evict(Object key) {
    Object own = cache.access.copyOfKey(key); // Also refuses a bad key before the commit.
    announce();
    if (changed.size() == MAX_CHANGES) {
      clear();
    }
    changed.add(own);
    puts.remove(key);
    fills.remove(key);
  }

  void clear() {
    announce();
    cleared = true;
    changed.clear();
    distrustValues();
  }

  private void announce() {
    if (!announced) {
      announced = true;
      cache.openWriters.incrementAndGet();
    }
  }

  void fill(Miss miss, @Nullable Object value) {
    if (!hasChanged(miss.key())
        && !miss.isOvertaken()
        && fills.size() < MAX_VALUES
        && bytes < MAX_BYTES) {
      fills.put(miss.key(), new Value(value));
      fillFence = miss.fence();
    }
  }

  /** Drops the fills and turns the puts into evictions, which is right whatever was committed. */
  void distrustValues() {
    puts.clear();
    fills.clear();
    bytes = 0;
  }

  void apply(Supplier<CacheErrorHandler> errors) {
    puts.values().removeIf(put -> put.original == null || put.isAltered());
    fills.values().removeIf(Value::isAltered);
    try {
      sendChanges();
    } catch (RuntimeException e) {
      if (changed.isEmpty()) {
        errors.get().handleCacheClearError(e, cache);
      } else {
        errors.get().handleCacheEvictError(e, cache, changed.iterator().next());
      }
    }
    List<CompletableFuture<?>> filling = new ArrayList<>();
    fills.forEach(
        (key, value) -> {
          try {
            filling.add(cache.fill(key, value.original, fillFence));
          } catch (IllegalArgumentException e) {
            // The caller has committed, and would take an exception for a rollback.
            log.warn("A result was not cached: {}", e.getMessage());
          }
        });
    filling.forEach(CompletableFuture::join);
  }

  /** A change that fails is made good on reconnecting, but only if it was tried. */
  private void sendChanges() {
    if (cleared) {
      puts.clear(); // The clear would fence them.
      cache.tiered.clear();
    }
    Map<Object, CompletableFuture<Boolean>> sent = new HashMap<>();
    try {
      cache.tiered.invalidateAll(Sets.difference(changed, puts.keySet()));
      puts.forEach(
          (key, value) ->
              sent.put(
                  key, cache.access.putIfUnchanged(key, requireNonNull(value.original), putFence)));
    } finally {
      Set<Object> stored =
          Maps.filterValues(sent, put -> put.exceptionally(failure -> false).join()).keySet();
      cache.tiered.invalidateAll(Sets.difference(puts.keySet(), stored));
    }
  }

  @Override
  public void close() {
    if (announced) {
      cache.openWriters.decrementAndGet();
    }
  }

  /**
   * A value and its bytes. If the two differ by the commit, either may be the wrong one to store: a
   * caller may have altered its copy, or a flush may have raised an entity's version.
   */
  private final class Value {
    final @Nullable Object original;
    private final byte[] encoded;

    Value(@Nullable Object original) {
      this.original = original;
      this.encoded = encode();
      bytes += encoded.length;
    }

    private byte[] encode() {
      try {
        return original == null ? new byte[0] : cache.access.codec().encode(original);
      } catch (Exception e) {
        throw new IllegalArgumentException(
            "A value cannot be stored in " + cache.tiered + ": " + e.getMessage(), e);
      }
    }

    boolean isAltered() {
      try {
        return !Arrays.equals(encoded, encode());
      } catch (IllegalArgumentException noLongerStorable) {
        return true;
      }
    }

    @Nullable Object copy() {
      try {
        return original == null ? null : cache.access.codec().decode(encoded, 0, encoded.length);
      } catch (Exception e) {
        throw new IllegalStateException(
            "The codec of " + cache.tiered + " cannot read its bytes", e);
      }
    }
  }
}
