package io.tieredcache.internal.transaction;

import io.tieredcache.Lookup;
import io.tieredcache.adapter.TransactionAccess;
import io.tieredcache.adapter.TransactionAccess.PutOption;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.Draft;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.read.ReadPath;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.write.Write;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A transaction's part in one cache, for an adapter that reads and writes the origin itself. */
public final class AdapterPart<K, V> implements TransactionAccess.Part<K, V> {
  private final PendingChanges<K, V> pending;
  private final LocalCache<K, V> cache;
  private final ReadPath<K, V> reads;

  public AdapterPart(PendingChanges<K, V> pending, ReadPath<K, V> reads) {
    this.pending = pending;
    this.cache = pending.target.cache();
    this.reads = reads.within(pending);
  }

  @Override
  public boolean hasChanged(K key) {
    return pending.hasChanged(key);
  }

  @Override
  public @Nullable V getIfLocal(K key) {
    return reads.getIfLocal(key);
  }

  @Override
  public Lookup<V> lookupIfPresent(K key) {
    return reads.lookup(key, null);
  }

  @Override
  public boolean invalidate(@Nullable Collection<? extends K> keys) {
    List<Write<K, V>> changes = new ArrayList<>();
    if (keys == null) {
      changes.add(Write.invalidating(cache, null));
    } else {
      keys.forEach(key -> changes.add(Write.invalidating(cache, cache.keys.of(key))));
    }
    return isTaken(pending.hold(changes));
  }

  @Override
  public boolean put(K key, @Nullable V value, Set<String> tags, Set<PutOption> options) {
    HeldValue<K, V> put;
    try {
      CacheKey<K> mapped = cache.keys.toStore(key);
      Draft<V> draft =
          value != null && options.contains(PutOption.REFUSE_UNSTORABLE)
              ? cache.draft(mapped, value, null, tags, null)
              : draftOf(mapped, value, tags);
      put = hold(mapped, draft, value, tags, options.contains(PutOption.ALTERED_BY_COMMIT_ONLY));
    } catch (IllegalArgumentException refusal) {
      boolean taken = invalidate(List.of(key));
      if (taken && options.contains(PutOption.REFUSE_UNSTORABLE)) {
        throw refusal;
      }
      return taken;
    }
    return isTaken(pending.holdPut(put));
  }

  @Override
  public CompletableFuture<?> fill(K key, @Nullable V value, Set<String> tags, boolean overwrite) {
    if (!cache.keys.isPossible(key)) {
      return Futures.done();
    }
    CacheKey<K> mapped = cache.keys.of(key);
    HeldValue<K, V> fill = hold(mapped, draftOf(mapped, value, tags), value, tags, false);
    fill.overwrites = overwrite;
    return pending.holdFill(fill);
  }

  private Draft<V> draftOf(CacheKey<K> key, @Nullable V value, Set<String> tags) {
    return cache.draftOfLoaded(key, value, cache.hitsOf(key), null, () -> tags, pending.putFence);
  }

  /** If the value has been altered by the commit, either of its states may be the wrong one. */
  private HeldValue<K, V> hold(
      CacheKey<K> key, Draft<V> draft, @Nullable V value, Set<String> tags, boolean takesLatest) {
    if (draft.isNothing()) {
      return new HeldValue<>(key, draft);
    }
    return new HeldValue<>(
        key,
        draft,
        () -> {
          Draft<V> latest = draftOf(key, value, tags);
          return takesLatest || Arrays.equals(latest.body(), draft.body()) ? latest : null;
        });
  }

  private static boolean isTaken(@Nullable CompletableFuture<Void> locked) {
    if (locked != null) {
      locked.join();
    }
    return locked != null;
  }
}
