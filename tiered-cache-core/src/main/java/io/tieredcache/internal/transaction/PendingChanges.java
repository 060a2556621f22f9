package io.tieredcache.internal.transaction;

import static java.util.Objects.requireNonNull;

import io.tieredcache.adapter.Fence;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.Draft;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.RecentChanges;
import io.tieredcache.internal.read.Overlay;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.write.ChangeBuffer;
import io.tieredcache.internal.write.Write;
import io.tieredcache.spi.Change;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One transaction's changes and fills of one cache. The transaction's monitor guards it. */
public final class PendingChanges<K, V> implements Overlay<K, V>, ChangeBuffer<K, V> {
  /** Past this number of changed keys, the whole cache is cleared instead. */
  private static final int MAX_CHANGES = 100_000;

  /** In a cache that takes keys of any type, Spring changes this many spellings of each id. */
  private static final int SPELLINGS = 3;

  /** Past this number or size of values, fills are dropped and puts become invalidations. */
  private static final int MAX_VALUES = 10_000;

  private static final long MAX_BYTES = 64 << 20;

  final Participant<K, V> target;
  private final Transaction transaction;
  private final LocalCache<K, V> cache;
  private final RecentChanges recentChanges;

  /** If the transaction's fence is unknown, it fills nothing, and its puts are fenced from now. */
  final Fence putFence;

  private final LockSet<K> changed;

  /** These are not locked, because a lock would end their backups. */
  private final Set<K> expired = new HashSet<>();

  private final Map<K, HeldValue<K, V>> puts = new HashMap<>();
  private final Map<K, HeldValue<K, V>> fills = new HashMap<>();
  private long bytes;

  PendingChanges(Transaction transaction, Participant<K, V> target) {
    this.transaction = transaction;
    this.target = target;
    this.cache = target.cache();
    this.recentChanges = target.node().recentChanges();
    this.putFence = transaction.fence().isNone() ? recentChanges.fence() : transaction.fence();
    this.changed = new LockSet<>(target.writes(), transaction.owner);
  }

  @Override
  public boolean hasChanged(K key) {
    synchronized (transaction) {
      return changed.covers(key) || expired.contains(key);
    }
  }

  @Override
  public boolean hides(K key, Entry<V> entry) {
    synchronized (transaction) {
      return hasChanged(key) || hasChangedTagOf(entry);
    }
  }

  boolean hasChangedTagOf(Entry<V> entry) {
    synchronized (transaction) {
      return transaction.isOpen() && transaction.tags.endAfter(0, entry);
    }
  }

  @Override
  public @Nullable Entry<V> find(K key) {
    synchronized (transaction) {
      HeldValue<K, V> fill = fills.get(key);
      HeldValue<K, V> held =
          fill != null && isUnchanged(fill.key) && fill.draft.isCurrent() ? fill : puts.get(key);
      Entry<V> entry =
          held == null ? null : cache.values.entryOf(held.key, held.draft, 0, held.heldAt);
      return entry == null
              || entry.deadline <= target.node().now()
              || transaction.tags.endAfter(requireNonNull(held).tagsBefore, entry)
              // The lock's owner may have committed since the load.
              || (held == fill && recentChanges.locks.cover(cache.name, held.key.text(), entry))
          ? null
          : entry;
    }
  }

  private boolean isUnchanged(CacheKey<K> key) {
    return !recentChanges.mayHaveChanged(cache.name, key.text(), transaction.fence());
  }

  /**
   * A reload only ends the old value. Its loader may use another connection, which does not see the
   * transaction's writes yet.
   */
  @Override
  public void onLoaded(CacheKey<K> key, Draft<V> draft, boolean isReload) {
    var unused =
        isReload
            ? hold(List.of(Write.invalidating(cache, key)))
            : holdFill(new HeldValue<>(key, draft));
  }

  /**
   * A key that the transaction has changed is not filled, because its row may be written again
   * without a further change. A load that outlasts the transaction is stored if that has committed.
   */
  CompletableFuture<?> holdFill(HeldValue<K, V> fill) {
    K key = fill.key.instance();
    synchronized (transaction) {
      if (transaction.isOpen() && !hasChanged(key) && isUnchanged(fill.key)) {
        keep(fills, fill);
      }
      if (!transaction.hasCommitted() || hasChanged(key)) {
        return Futures.done();
      }
    }
    return Commit.fill(target, fill, fill.toStore.get(), transaction.fence());
  }

  /** Returns null if the transaction has ended. */
  @Nullable CompletableFuture<Void> holdPut(HeldValue<K, V> put) {
    synchronized (transaction) {
      if (!transaction.isOpen()) {
        return null;
      }
      addPut(put);
      return transaction.onChanges(this);
    }
  }

  @Override
  public @Nullable CompletableFuture<Void> hold(List<Write<K, V>> changes) {
    synchronized (transaction) {
      if (!transaction.isOpen()) {
        return null;
      }
      for (Write<K, V> change : changes) {
        if (change.key == null) {
          addClear();
        } else if (change.draft != null) {
          addPut(new HeldValue<>(change.key, change.draft));
        } else {
          addKey(change.key.instance(), change.keepsBackup());
        }
        if (cache.name.equals(Change.TAG_CACHE)) {
          transaction.tags.add(
              change.key == null || changed.coversAll() ? null : change.key.text());
        }
      }
      return transaction.onChanges(this);
    }
  }

  private void addPut(HeldValue<K, V> put) {
    addKey(put.key.instance(), false);
    if (!put.draft.isNothing()) {
      put.tagsBefore = transaction.tags.latest();
      keep(puts, put);
    }
  }

  private void addKey(K key, boolean keepsBackup) {
    forget(puts.remove(key));
    forget(fills.remove(key));
    int limit = cache.keys.isUntyped() ? MAX_CHANGES * SPELLINGS : MAX_CHANGES;
    if (!hasChanged(key) && changed.size() + expired.size() >= limit) {
      addClear();
    }
    if (!keepsBackup) {
      expired.remove(key);
      changed.add(key);
    } else if (!changed.covers(key)) {
      expired.add(key);
    }
  }

  private void addClear() {
    changed.addAll();
    expired.clear();
    dropValues();
  }

  private void keep(Map<K, HeldValue<K, V>> values, HeldValue<K, V> value) {
    forget(values.remove(value.key.instance()));
    if (values.size() < MAX_VALUES && bytes < MAX_BYTES) {
      value.heldAt = target.node().now();
      values.put(value.key.instance(), value);
      bytes += value.draft.body().length;
    }
  }

  private void forget(@Nullable HeldValue<K, V> value) {
    if (value != null) {
      bytes -= value.draft.body().length;
      if (value.watch != null) {
        var unused = value.watch.end();
      }
    }
  }

  void dropValues() {
    puts.values().forEach(this::forget);
    puts.clear();
    fills.clear();
    bytes = 0;
  }

  CompletableFuture<Void> awaitTurn() {
    return changed.awaitTurn();
  }

  CompletableFuture<Void> lock(CompletableFuture<Void> turn) {
    watchPuts();
    return changed.lock(turn);
  }

  private void watchPuts() {
    for (HeldValue<K, V> put : puts.values()) {
      if (put.watch == null) {
        put.watch = recentChanges.watch(cache.name, put.key.text(), putFence, transaction.owner);
      }
    }
  }

  void renewLocks() {
    changed.renew();
  }

  /** Gives up the values, since the transaction has ended. */
  Commit<K, V> drain() {
    watchPuts();
    Commit<K, V> commit =
        new Commit<>(
            target,
            putFence,
            changed,
            List.copyOf(expired),
            List.copyOf(puts.values()),
            List.copyOf(fills.values()));
    puts.clear();
    fills.clear();
    return commit;
  }
}
