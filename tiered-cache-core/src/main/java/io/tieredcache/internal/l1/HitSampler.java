package io.tieredcache.internal.l1;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Walks round an L1, a stretch at a time, and picks the entries that were hit since it last passed
 * them. It goes by the counts that entries keep anyway, so a hit does nothing for it. One thread at
 * a time may use it.
 */
public final class HitSampler<K, V> {
  private static final int MAX_VISITS = 2_000;

  private final LocalTier<K, V> l1;
  private Iterator<Map.Entry<K, Entry<V>>> walk = Collections.emptyIterator();
  private @Nullable Object generation;

  public HitSampler(LocalTier<K, V> l1) {
    this.l1 = l1;
  }

  /** Returns up to so many keys. The walk may lag behind L1, so look each of them up again. */
  public List<K> next(int wanted) {
    // A walk through entries that were cleared would keep them all on the heap.
    if (!walk.hasNext() || generation != l1.generation()) {
      generation = l1.generation();
      walk = l1.entries();
    }
    List<K> keys = new ArrayList<>();
    for (int visits = 0; visits < MAX_VISITS && keys.size() < wanted && walk.hasNext(); visits++) {
      Map.Entry<K, Entry<V>> held = walk.next();
      if (held.getValue().takeHits()) {
        keys.add(held.getKey());
      }
    }
    return keys;
  }
}
