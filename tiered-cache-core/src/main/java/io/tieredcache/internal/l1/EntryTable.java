package io.tieredcache.internal.l1;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Policy;
import com.github.benmanes.caffeine.cache.RemovalListener;
import org.jspecify.annotations.Nullable;

/** Holds the entries of a {@link LocalTier} in Caffeine, which evicts them. */
class EntryTable<K, V> {
  private static final long MIN_ABSENCES = 1_000;
  private static final long WEIGHTED_ABSENCES = 10_000;
  private static final long ABSENCE_BYTES = 1 << 20;

  /** A round lasts until this fraction of the entries has been written. */
  private static final int ROUNDS_PER_TURNOVER = 8;

  final Cache<K, Entry<V>> values;
  final Policy<K, Entry<V>> quietly;

  /** These are kept apart, so that a flood of unknown keys cannot evict the values. */
  final Cache<K, Entry<V>> absences;

  /** Spares the lookups in a cache that has never found nothing. */
  volatile boolean hasAbsences;

  volatile byte round;

  /** This is not synchronized, since a lost count only lengthens the round. */
  private int writesInRound;

  EntryTable(
      long maximum, boolean weighted, boolean weighsBytes, RemovalListener<K, Entry<V>> onEvicted) {
    Caffeine<K, Entry<V>> builder =
        Caffeine.newBuilder().executor(Runnable::run).evictionListener(onEvicted);
    values =
        weighted
            ? builder.maximumWeight(maximum).<K, Entry<V>>weigher((key, e) -> e.weight).build()
            : builder.maximumSize(maximum).build();
    quietly = values.policy();
    absences = newAbsences(maximum, weighted, weighsBytes);
  }

  private static <K, V> Cache<K, Entry<V>> newAbsences(
      long maximum, boolean weighted, boolean weighsBytes) {
    Caffeine<Object, Object> builder = Caffeine.newBuilder().executor(Runnable::run);
    if (weighsBytes) {
      return builder
          .maximumWeight(ABSENCE_BYTES)
          .<K, Entry<V>>weigher((key, e) -> e.weight)
          .build();
    }
    long tenth = Math.min(maximum, Math.max(MIN_ABSENCES, maximum / 10));
    return builder.maximumSize(weighted ? WEIGHTED_ABSENCES : tenth).build();
  }

  Policy.Eviction<K, Entry<V>> eviction() {
    return quietly.eviction().orElseThrow();
  }

  /** Readers take no lock, so the old entry is removed before the new one is added. */
  void set(K key, @Nullable Entry<V> entry) {
    if (entry != null && !entry.hasValue()) {
      hasAbsences = true;
    } else if (hasAbsences) {
      absences.invalidate(key);
    }
    if (entry == null || !entry.hasValue()) {
      values.invalidate(key);
    }
    if (entry != null) {
      (entry.hasValue() ? values : absences).put(key, entry);
      countWrite();
    }
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Any other number starts a round.
  private void countWrite() {
    if (++writesInRound > values.estimatedSize() / ROUNDS_PER_TURNOVER) {
      writesInRound = 0;
      round = (byte) ((round + 1) & Byte.MAX_VALUE); // Entry.takeHits uses the negative ones.
    }
  }
}
