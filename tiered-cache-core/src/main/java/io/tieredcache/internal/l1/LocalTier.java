package io.tieredcache.internal.l1;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Policy;
import com.github.benmanes.caffeine.cache.RemovalCause;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * One cache's L1. Whoever may install an entry first reserves the key's {@link Slot}, and only then
 * asks Redis or the origin. Applying a change cancels the slot, so an answer that predates the
 * change is never installed after it. A key's slot and entry change together, under the slot map's
 * lock for that key.
 *
 * <p>Clearing swaps in an empty generation, which cancels all slots in constant time.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public final class LocalTier<K, V> implements HeapBudget.Member {
  private static final long MIN_ABSENCES = 1_000;
  private static final long WEIGHTED_ABSENCES = 10_000;
  private static final long ABSENCE_BYTES = 1 << 20;

  /** A round lasts until this fraction of the entries has been written. */
  private static final int ROUNDS_PER_TURNOVER = 8;

  private final boolean weighted;
  private final @Nullable HeapBudget budget;
  private final LongAdder evictedWeight = new LongAdder();

  private final LongAdder evictions = new LongAdder();

  private volatile long maximum;
  private volatile Generation current;

  public LocalTier(long maximum, boolean weighted) {
    this(maximum, weighted, null);
  }

  /** Takes a share of the budget, until it is closed. Entries must weigh their bytes. */
  public LocalTier(HeapBudget budget) {
    this(0, true, budget);
    budget.add(this);
  }

  private LocalTier(long maximum, boolean weighted, @Nullable HeapBudget budget) {
    this.budget = budget;
    this.maximum = maximum;
    this.weighted = weighted;
    this.current = new Generation();
  }

  /** Returns the key's entry if that has a value. */
  public @Nullable Entry<V> findValue(K key) {
    return ifCurrent(current.quietly.getIfPresentQuietly(key));
  }

  /**
   * Counts a read of an entry. Telling Caffeine's eviction policy costs more than the lookup, so it
   * hears of an entry's first hits, and then of one in each round. Only writes push an entry
   * towards eviction, so that keeps it as safe as every hit would.
   */
  @SuppressWarnings("CheckReturnValue") // The lookup is what the policy counts.
  public void countHit(K key, Entry<V> entry) {
    Generation generation = current;
    if (entry.countHit(generation.round)) {
      generation.values.getIfPresent(key);
    }
  }

  /** Returns the key's entry, with a value or without. */
  public @Nullable Entry<V> find(K key) {
    Generation generation = current;
    Entry<V> entry = generation.quietly.getIfPresentQuietly(key);
    return ifCurrent(
        entry != null || !generation.hasAbsences ? entry : generation.absences.getIfPresent(key));
  }

  /** An entry whose tag was invalidated stays, unseen, until it is replaced or evicted. */
  private @Nullable Entry<V> ifCurrent(@Nullable Entry<V> entry) {
    return entry != null && entry.isCurrent() ? entry : null;
  }

  /** Returns even an entry whose tag has ended, and has no effect on what is evicted next. */
  public @Nullable Entry<V> peek(K key) {
    Generation generation = current;
    Entry<V> entry = generation.quietly.getIfPresentQuietly(key);
    return entry != null ? entry : generation.absences.policy().getIfPresentQuietly(key);
  }

  /** Reserves the key, which must not change afterwards. Release the slot exactly once. */
  public Slot reserve(K key) {
    Generation generation = current;
    Slot fresh = new Slot(generation, key);
    return generation.slots.putIfAbsent(key, fresh) == null
        ? fresh
        : generation.slots.merge(
            key,
            fresh,
            (held, unused) -> {
              held.holders++;
              return held;
            });
  }

  /** Removes the key's entry and cancels its slot. */
  public void drop(K key) {
    cancelSlot(key, true);
  }

  /** Cancels the key's slot, and returns the entry that is left, if that has a value. */
  public @Nullable Entry<V> cancelSlot(K key) {
    cancelSlot(key, false);
    return findValue(key);
  }

  /**
   * Replaces or removes the key's entry if that is still the expected one, and tells whether it
   * was.
   */
  @SuppressWarnings("unchecked") // The expected entry is only compared.
  public boolean swap(K key, Entry<?> expected, @Nullable Entry<V> entry) {
    Map<K, Entry<V>> values = current.values.asMap();
    return entry == null
        ? values.remove(key, expected)
        : values.replace(key, (Entry<V>) expected, entry);
  }

  private void cancelSlot(K key, boolean dropEntry) {
    Generation generation = current;
    generation.slots.compute(
        key,
        (unused, slot) -> {
          if (slot != null) {
            slot.entryLeft = dropEntry ? null : findValue(key);
            slot.cancelled = true;
          }
          if (dropEntry) {
            generation.set(key, null);
          }
          return null;
        });
  }

  public synchronized void dropAll() {
    current = new Generation();
  }

  public void close() {
    dropAll();
    if (budget != null) {
      budget.remove(this);
    }
  }

  @Override
  public long usedBytes() {
    return current.eviction().weightedSize().orElseThrow();
  }

  @Override
  public long evictedBytes() {
    return evictedWeight.sum();
  }

  @Override
  public void resize(long bytes) {
    Generation generation;
    synchronized (this) {
      maximum = bytes;
      generation = current;
    }
    generation.eviction().setMaximum(bytes);
  }

  public long size() {
    current.values.cleanUp(); // Writers that race can leave a few evictions to the next one.
    return estimatedSize();
  }

  public long estimatedSize() {
    return current.values.estimatedSize();
  }

  public long evictions() {
    return evictions.sum();
  }

  public List<K> hottest(int limit) {
    return List.copyOf(current.eviction().hottest(limit).keySet());
  }

  private final class Generation {
    final Map<K, Slot> slots = new ConcurrentHashMap<>();
    final Cache<K, Entry<V>> values;
    final Policy<K, Entry<V>> quietly;

    /** These are kept apart, so that a flood of unknown keys cannot evict the values. */
    final Cache<K, Entry<V>> absences = newAbsences();

    /** Spares the lookups in a cache that has never found nothing. */
    volatile boolean hasAbsences;

    volatile short round;

    /** This is not synchronized, since a lost count only lengthens the round. */
    private int writesInRound;

    Generation() {
      Caffeine<K, Entry<V>> builder =
          Caffeine.newBuilder().executor(Runnable::run).evictionListener(this::evicted);
      values =
          weighted
              ? builder.maximumWeight(maximum).<K, Entry<V>>weigher((key, e) -> e.weight).build()
              : builder.maximumSize(maximum).build();
      quietly = values.policy();
    }

    private Cache<K, Entry<V>> newAbsences() {
      Caffeine<Object, Object> builder = Caffeine.newBuilder().executor(Runnable::run);
      if (budget != null) {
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

    void evicted(@Nullable K key, @Nullable Entry<V> entry, RemovalCause cause) {
      evictions.increment();
      if (budget != null) {
        evictedWeight.add(requireNonNull(entry).weight);
        budget.notePressure();
      }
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
        round++;
      }
    }
  }

  /** The right to install an entry, shared by all who reserved the key since its last change. */
  public final class Slot {
    private final Generation generation;
    private final K key;
    private int holders = 1;
    private volatile boolean cancelled;
    private volatile @Nullable Entry<V> entryLeft;
    private volatile @Nullable Object leader;

    private Slot(Generation generation, K key) {
      this.generation = generation;
      this.key = key;
    }

    /**
     * Returns the entry that {@link #cancelSlot} left when it ended this slot, if that is what did.
     */
    public @Nullable Entry<V> entryLeft() {
      return entryLeft;
    }

    public boolean isLive() {
      return !cancelled && generation == current;
    }

    /**
     * Returns the read that the other holders can join. The candidate becomes it if there is none.
     */
    @SuppressWarnings("unchecked") // All candidates of one cache have one type.
    public synchronized <T> T elect(T candidate) {
      leader = requireNonNullElse(leader, candidate);
      return (T) leader;
    }

    public void resign(Object candidate) {
      if (leader == candidate) {
        synchronized (this) {
          leader = leader == candidate ? null : leader;
        }
      }
    }

    /** Installs what a read found, if the slot is live. */
    public void install(Entry<V> entry) {
      update(entry, 0);
    }

    /**
     * Installs what a write stored, or removes the entry, if the slot is live. The slot ends with
     * that, since its other holders may have read what the write replaced.
     */
    @CanIgnoreReturnValue
    public boolean replace(@Nullable Entry<V> entry) {
      boolean[] replaced = {false};
      generation.slots.computeIfPresent(
          key,
          (unused, slot) -> {
            if (slot != this) {
              return slot;
            }
            generation.set(key, entry);
            cancelled = true;
            replaced[0] = true;
            return null;
          });
      return replaced[0] && generation == current;
    }

    public void release() {
      update(null, 1);
    }

    /** Installs the entry, if any, and releases the slot, under one lock. */
    public void release(@Nullable Entry<V> entry) {
      update(entry, 1);
    }

    private void update(@Nullable Entry<V> entry, int released) {
      if (cancelled) {
        return;
      }
      generation.slots.computeIfPresent(
          key,
          (unused, slot) -> {
            if (slot != this) {
              return slot;
            }
            if (entry != null) {
              generation.set(key, entry);
            }
            holders -= released;
            return holders == 0 ? null : slot;
          });
    }
  }
}
