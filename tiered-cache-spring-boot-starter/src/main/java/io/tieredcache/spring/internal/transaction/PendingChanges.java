package io.tieredcache.spring.internal.transaction;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.tieredcache.adapter.Fence;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.support.SimpleValueWrapper;

/** One transaction's changes and fills of one cache. The transaction's lock guards it. */
final class PendingChanges implements AutoCloseable {
  /** Past this number of changed keys, the whole cache is cleared instead. */
  private static final int MAX_CHANGES = 100_000;

  /** Past this number or size of values, fills are dropped and puts become evictions. */
  private static final int MAX_VALUES = 10_000;

  private static final long MAX_BYTES = 64 << 20;

  private final CacheStore store;
  private final Fence fence;
  private final Set<Object> changed = new HashSet<>();
  private final Map<Object, Value> puts = new HashMap<>();
  private final Map<Object, Value> fills = new HashMap<>();
  private int changedKeys;
  private long bytes;
  private boolean cleared;

  /** If the transaction's fence is unknown, it fills nothing, and its puts are fenced from now. */
  PendingChanges(CacheStore store, Fence fence) {
    this.store = store;
    this.fence = fence.isNone() ? store.fence() : fence;
  }

  boolean hasChanged(Object key) {
    return cleared || changed.contains(key);
  }

  private boolean hasChanges() {
    return cleared || !changed.isEmpty();
  }

  /** Returns a copy of what the transaction has put or filled. */
  @Nullable ValueWrapper read(Object key) {
    Value filled = fills.get(key);
    Value value = filled != null && !store.mayHaveChangedSince(key, fence) ? filled : puts.get(key);
    return value == null ? null : value.copy();
  }

  void add(Change change) {
    if (!hasChanges()) {
      store.openWriters.incrementAndGet();
    }
    Object key = change.key();
    if (key == null || (!changed.contains(key) && changedKeys++ == MAX_CHANGES)) {
      cleared = true;
      changed.clear();
      changedKeys = 0;
      dropValues();
    }
    if (key != null) {
      for (Object spelling : store.keys.spellingsOf(key)) {
        changed.add(spelling);
        puts.remove(spelling);
        fills.remove(spelling);
      }
      if (change.isPut() && hasRoomIn(puts)) {
        puts.put(key, new Value(change.value(), true));
      }
    }
  }

  /** Refuses a put whose value cannot be stored, while its caller can still be told. */
  void addOrRefuse(Change change) {
    add(change);
    Value put = puts.get(change.key());
    if (put != null && put.refusal != null) {
      puts.remove(change.key());
      throw new IllegalArgumentException(
          "A value cannot be stored in " + store.tiered + ": " + put.refusal.getMessage(),
          put.refusal);
    }
  }

  void fill(Object key, @Nullable Object value, boolean replace) {
    if (!hasChanged(key) && !store.mayHaveChangedSince(key, fence) && hasRoomIn(fills)) {
      fills.put(key, new Value(value, replace));
    }
  }

  private boolean hasRoomIn(Map<Object, Value> values) {
    return values.size() < MAX_VALUES && bytes < MAX_BYTES;
  }

  /** Drops the fills and turns the puts into evictions, which is right whatever was committed. */
  void dropValues() {
    puts.clear();
    fills.clear();
    bytes = 0;
  }

  void apply() {
    puts.values().removeIf(put -> put.original == null || put.isAltered());
    fills.values().removeIf(Value::isAltered);
    try {
      sendChanges();
    } catch (RuntimeException e) {
      store.onFailureAfterCommit.accept(
          new Change(Iterables.getFirst(changed, null), false, null), e);
    }
    List<CompletableFuture<?>> filling = new ArrayList<>();
    fills.forEach((key, fill) -> filling.add(store.fill(key, fill.original, fence, fill.replace)));
    filling.forEach(CompletableFuture::join);
  }

  /** The engine repeats a failed change once it reconnects, but only a change that was tried. */
  private void sendChanges() {
    if (cleared) {
      puts.clear(); // The clear is a change since their fence, so they would be refused.
      store.tiered.clear();
    }
    Map<Object, CompletableFuture<Boolean>> sent = new HashMap<>();
    try {
      // The puts do not wait for their replies, so the evictions share their round trip.
      puts.forEach(
          (key, put) ->
              sent.put(key, store.tryPut(key, requireNonNull(put.original), fence, List.of())));
      store.tiered.invalidateAll(Sets.difference(changed, puts.keySet()));
    } finally {
      Set<Object> stored = Maps.filterValues(sent, CompletableFuture::join).keySet();
      store.tiered.invalidateAll(Sets.difference(puts.keySet(), stored));
    }
  }

  @Override
  public void close() {
    if (hasChanges()) {
      store.openWriters.decrementAndGet();
    }
  }

  /**
   * A value and its bytes. If the two differ by the commit, either may be the wrong one to store: a
   * caller may have altered its copy, or a flush may have raised an entity's version. A value
   * without bytes is offered all the same, so that the engine counts it and ends the older copy.
   */
  private final class Value {
    final @Nullable Object original;
    final boolean replace;
    @Nullable Exception refusal;
    private final byte @Nullable [] encoded;

    Value(@Nullable Object original, boolean replace) {
      this.original = original;
      this.replace = replace;
      this.encoded = encode();
      bytes += encoded == null ? 0 : encoded.length;
    }

    private byte @Nullable [] encode() {
      try {
        return original == null ? new byte[0] : store.access.codec().encode(original);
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
            original == null ? null : store.access.codec().decode(encoded, 0, encoded.length));
      } catch (Exception unreadable) {
        return null;
      }
    }
  }
}
