package io.tieredcache.spring;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.ManagerAccess;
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
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.cache.support.SimpleValueWrapper;

/** One transaction's changes and fills of one cache. The transaction guards it. */
final class Deferred implements AutoCloseable {
  /** Past this the whole cache is cleared instead. */
  private static final int MAX_CHANGES = 100_000;

  /** Past this fills are dropped, and puts become evictions. */
  private static final int MAX_VALUES = 10_000;

  /** Likewise, for the size of the values. */
  private static final long MAX_BYTES = 64 << 20;

  private final SpringCache cache;
  private final Set<Object> changed = new HashSet<>();
  private final Map<Object, Value> puts = new HashMap<>();
  private final Map<Object, Fill> fills = new HashMap<>();
  private final Fence putFence;
  private int changedKeys;
  private long bytes;
  private boolean cleared;
  private boolean announced;

  Deferred(SpringCache cache, Fence fence) {
    this.cache = cache;
    this.putFence = fence.isNone() ? ManagerAccess.of(cache.manager).fence() : fence;
  }

  boolean hasChanged(Object key) {
    return cleared || changed.contains(key);
  }

  @Nullable ValueWrapper read(Miss miss) {
    Fill filled = fills.get(miss.key());
    Value value = filled != null && !miss.isOvertaken() ? filled.value : puts.get(miss.key());
    return value == null ? null : value.copy();
  }

  void put(Object key, @Nullable Object value) {
    evict(key);
    if (puts.size() < MAX_VALUES && bytes < MAX_BYTES) {
      puts.put(key, new Value(value));
    }
  }

  /** An explicit put refuses a value that cannot be stored, while its caller can still hear. */
  void putOrRefuse(Object key, @Nullable Object value) {
    put(key, value);
    Value held = puts.get(key);
    if (held != null && held.refusal != null) {
      puts.remove(key);
      throw new IllegalArgumentException(
          "A value cannot be stored in " + cache + ": " + held.refusal.getMessage(), held.refusal);
    }
  }

  void evict(Object key) {
    announce();
    if (!changed.contains(key) && changedKeys++ == MAX_CHANGES) {
      clear();
    }
    for (Object spelling : cache.keys.spellingsOf(key)) {
      changed.add(spelling);
      puts.remove(spelling);
      fills.remove(spelling);
    }
  }

  void clear() {
    announce();
    cleared = true;
    changed.clear();
    changedKeys = 0;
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
      fills.put(miss.key(), new Fill(miss, new Value(value)));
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
    fills.values().removeIf(fill -> fill.value.isAltered());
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
    fills.values().forEach(fill -> filling.add(cache.fill(fill.miss, fill.value.original)));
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
                  key, cache.tryPut(key, requireNonNull(value.original), putFence, List.of())));
    } finally {
      Set<Object> stored = Maps.filterValues(sent, CompletableFuture::join).keySet();
      cache.tiered.invalidateAll(Sets.difference(puts.keySet(), stored));
    }
  }

  @Override
  public void close() {
    if (announced) {
      cache.openWriters.decrementAndGet();
    }
  }

  private record Fill(Miss miss, Value value) {}

  /**
   * A value and its bytes. If the two differ by the commit, either may be the wrong one to store: a
   * caller may have altered its copy, or a flush may have raised an entity's version. A value
   * without bytes is offered all the same, so that the engine counts it and ends the older copy.
   */
  private final class Value {
    final @Nullable Object original;
    @Nullable Exception refusal;
    private final byte @Nullable [] encoded;

    Value(@Nullable Object original) {
      this.original = original;
      this.encoded = encode();
      bytes += encoded == null ? 0 : encoded.length;
    }

    private byte @Nullable [] encode() {
      try {
        return original == null ? new byte[0] : cache.access.codec().encode(original);
      } catch (Exception e) {
        refusal = e;
        return null;
      }
    }

    boolean isAltered() {
      return !Arrays.equals(encoded, encode());
    }

    /** Returns null if the bytes do not give the value back, which counts as a miss. */
    @Nullable ValueWrapper copy() {
      if (encoded == null) {
        return null;
      }
      try {
        return new SimpleValueWrapper(
            original == null ? null : cache.access.codec().decode(encoded, 0, encoded.length));
      } catch (Exception unreadable) {
        return null;
      }
    }
  }
}
