package io.tieredcache.internal.l1;

import com.google.common.math.IntMath;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * A shortcut to the hottest entries of an L1. Each key has one cell, which holds a copy of an entry
 * with its key, so a hit follows one pointer where Caffeine's table has three. Keys that share a
 * cell displace each other, and are then found in Caffeine.
 *
 * <p>A key is added under the lock of its slot, under which a change removes it.
 */
final class HotTable<K, V> {
  private static final int MAX_CELLS = 1 << 13;

  private final AtomicReferenceArray<@Nullable Hot<V>> cells;

  HotTable(long entries) {
    int wanted = 2 * (int) Math.min(entries, MAX_CELLS / 2);
    cells = new AtomicReferenceArray<>(IntMath.ceilingPowerOfTwo(Math.max(1, wanted)));
  }

  @SuppressWarnings("ReferenceEquality")
  @Nullable Entry<V> find(K key) {
    int hash = key.hashCode();
    Hot<V> hot = cells.getOpaque(cellOf(hash));
    return hot != null && hot.hash == hash && (hot.key == key || key.equals(hot.key)) ? hot : null;
  }

  /** The key must be the cache's own copy. */
  void add(K key, Entry<V> entry) {
    cells.set(cellOf(key.hashCode()), new Hot<>(key, entry));
  }

  void remove(K key) {
    int hash = key.hashCode();
    Hot<V> hot = cells.get(cellOf(hash));
    if (hot != null && hot.hash == hash) {
      cells.compareAndSet(cellOf(hash), hot, null);
    }
  }

  private int cellOf(int hash) {
    return (hash ^ hash >>> 16) & (cells.length() - 1);
  }

  private static final class Hot<V> extends Entry.Detailed<V> {
    final Object key;
    final int hash;

    Hot(Object key, Entry<V> entry) {
      super(entry, entry.deadline(), entry.weight());
      this.key = key;
      this.hash = key.hashCode();
    }
  }
}
