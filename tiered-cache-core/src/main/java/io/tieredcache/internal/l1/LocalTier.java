package io.tieredcache.internal.l1;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.RemovalCause;
import com.google.common.collect.Iterators;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.internal.l2.Place;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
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
    Slot fresh = new Slot(generation, key, 1);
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

  /** Notes a put of the key that is about to be sent. The put then installs or releases, once. */
  public PendingPuts beginPut(K key) {
    Generation generation = current;
    AtomicReference<PendingPuts> joined = new AtomicReference<>();
    generation.slots.compute(
        key,
        (unused, held) -> {
          Slot slot = held != null ? held : new Slot(generation, key, 0);
          slot.puts = slot.puts != null ? slot.puts : new PendingPuts(generation, key);
          slot.puts.holders++;
          joined.setPlain(slot.puts);
          return slot;
        });
    return requireNonNull(joined.getPlain());
  }

  /** Removes the key's entry and cancels its slot. */
  public void drop(K key) {
    cancelSlot(key, true, null);
  }

  /** Cancels the key's slot, and leaves its entry. */
  public void cancelSlot(K key) {
    cancelSlot(key, false, null);
  }

  /** Cancels the key's slot for a put, which spares the pending puts that L2 numbers after it. */
  public void cancelSlotForPut(K key, Place put, boolean dropEntry) {
    cancelSlot(key, dropEntry, put);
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

  private void cancelSlot(K key, boolean dropEntry, @Nullable Place put) {
    Generation generation = current;
    generation.slots.compute(
        key,
        (unused, slot) -> {
          Slot next = slot == null ? null : slot.cancel(put);
          if (dropEntry) {
            generation.set(key, null);
          }
          return next;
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

  /** Returns an object that is another one after each clear. */
  Object generation() {
    return current;
  }

  /** Returns the values and then the "not found"s, without counting any as read. */
  Iterator<Map.Entry<K, Entry<V>>> entries() {
    Generation generation = current;
    return Iterators.concat(
        generation.values.asMap().entrySet().iterator(),
        generation.absences.asMap().entrySet().iterator());
  }

  public List<K> hottest(int limit) {
    return List.copyOf(current.eviction().hottest(limit).keySet());
  }

  private void evicted(@Nullable K key, @Nullable Entry<V> entry, RemovalCause cause) {
    evictions.increment();
    if (budget != null) {
      evictedWeight.add(requireNonNull(entry).weight);
      budget.notePressure();
    }
  }

  private final class Generation extends EntryTable<K, V> {
    final Map<K, Slot> slots = new ConcurrentHashMap<>();

    Generation() {
      super(maximum, weighted, budget != null, LocalTier.this::evicted);
    }
  }

  /** The right to install an entry, shared by all who reserved the key since its last change. */
  public final class Slot {
    private final Generation generation;
    private final K key;
    private int holders;
    private @Nullable PendingPuts puts;
    private volatile boolean cancelled;

    private volatile @Nullable Object leader;

    private Slot(Generation generation, K key, int holders) {
      this.generation = generation;
      this.key = key;
      this.holders = holders;
    }

    /** Ends this slot, and returns the one in which the pending puts outlive a numbered put. */
    private @Nullable Slot cancel(@Nullable Place put) {
      cancelled = true;
      if (puts == null || put == null || !puts.note(put)) {
        return null;
      }
      Slot next = new Slot(generation, key, 0);
      next.puts = puts;
      return next;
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
            return holders == 0 && puts == null ? null : slot;
          });
    }
  }

  /**
   * This node's puts of one key that await their replies. Any change ends their right to install,
   * except a put that L2 has numbered before them. Otherwise a key that all nodes keep putting
   * would never stay in L1. The slot map's lock for the key guards the fields.
   */
  public final class PendingPuts {
    private final Generation generation;
    private final K key;
    private int holders;
    private @Nullable Place latestPut;

    private PendingPuts(Generation generation, K key) {
      this.generation = generation;
      this.key = key;
    }

    /** Returns false if the put is of another term, whose numbers do not compare. */
    private boolean note(Place put) {
      latestPut = latestPut == null || put.isAtOrAfter(latestPut) ? put : latestPut;
      return latestPut.term() == put.term();
    }

    /** Installs what a put stored, unless a change that may be later has been applied. */
    public boolean install(@Nullable Entry<V> entry, Place put) {
      boolean[] installed = {false};
      generation.slots.computeIfPresent(
          key,
          (unused, slot) -> {
            if (slot.puts != this || (latestPut != null && !put.isAtOrAfter(latestPut))) {
              return slot;
            }
            generation.set(key, entry);
            installed[0] = true;
            return slot.cancel(--holders > 0 ? put : null);
          });
      return installed[0] && generation == current;
    }

    /** Gives up the right of a put that has installed nothing. */
    public void release() {
      generation.slots.computeIfPresent(
          key,
          (unused, slot) -> {
            if (slot.puts == this && --holders == 0) {
              slot.puts = null;
            }
            return slot.holders == 0 && slot.puts == null ? null : slot;
          });
    }
  }
}
