package io.tieredcache.jcache;

import io.tieredcache.BulkLoader;
import io.tieredcache.Loader;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.cache.event.EventType;
import org.jspecify.annotations.Nullable;

/** Reads, with what the specification attaches to them: counts, accesses and events of loads. */
final class Reads<K, V> {
  private final JCache<K, V> cache;

  Reads(JCache<K, V> cache) {
    this.cache = cache;
  }

  /** Returns whether a read has nothing to do beyond the engine's. */
  boolean arePlain() {
    return !cache.strictReads
        && !cache.expiry.mayChangeOnAccess
        && !cache.statistics.enabled
        && !(cache.backend.readsThrough && cache.events.isHeard());
  }

  @Nullable V get(K key) {
    long start = cache.statistics.start();
    catchUp();
    Loading loading = cache.backend.readsThrough ? new Loading() : null;
    V value = loading == null ? cache.tiered.get(key) : cache.tiered.get(key, loading);
    boolean loaded = loading != null && loading.has(key);
    cache.statistics.countRead(value != null && !loaded, timeOf(start, loading));
    if (value != null && loaded) {
      announceLoad(key);
    } else if (value != null) {
      cache.accesses.note(key);
    }
    return value;
  }

  /** Goes through the keys that were loaded, and through the others only for an expiry policy. */
  Map<K, V> getAll(Set<? extends K> keys) {
    long start = cache.statistics.start();
    catchUp();
    Loading loading = new Loading();
    Map<K, V> found =
        cache.backend.readsThrough ? cache.tiered.getAll(keys, loading) : cache.tiered.getAll(keys);
    List<K> loaded = loading.keysAmong(found);
    int hits = found.size() - loaded.size();
    cache.statistics.countReads(hits, keys.size() - hits, timeOf(start, loading));
    if (cache.expiry.mayChangeOnAccess) {
      found.keySet().stream().filter(key -> !loading.has(key)).forEach(cache.accesses::note);
    }
    Calls.forEach(loaded, this::announceLoad);
    return found;
  }

  boolean contains(K key) {
    catchUp();
    return cache.tiered.getIfPresent(key) != null;
  }

  /** Loads the keys that have no value, whether or not the cache reads through. */
  void loadMissing(Set<K> keys) {
    Loading loading = new Loading();
    Map<K, V> found = cache.tiered.getAll(keys, loading);
    Calls.forEach(loading.keysAmong(found), this::announceLoad);
  }

  /** The specification leaves the loader's time out of a read's. */
  private long timeOf(long start, @Nullable Loading loading) {
    return start == 0 || loading == null ? start : start + loading.nanos;
  }

  private void announceLoad(K key) {
    // What a change has fenced, or the policy has expired at once, was never created.
    V created = cache.events.isHeard() ? cache.tiered.getIfPresent(key) : null;
    if (created != null) {
      cache.events.announce(EventType.CREATED, cache.access.copyOfKey(key), null, created);
    }
  }

  void catchUp() {
    if (cache.strictReads) {
      cache.getCacheManager().node.sync();
    }
  }

  /** Notes which keys one call has loaded itself. */
  private final class Loading implements Loader<K, V>, BulkLoader<K, V> {
    private Set<K> keys = Set.of();
    private long nanos;

    boolean has(K key) {
      return keys.contains(key);
    }

    List<K> keysAmong(Map<K, V> found) {
      return keys.stream().filter(found::containsKey).toList();
    }

    @Override
    public @Nullable V load(K key) {
      keys = Set.of(key);
      nanos -= System.nanoTime();
      V value = cache.backend.load(key);
      nanos += System.nanoTime();
      return value;
    }

    @Override
    public Map<K, V> loadAll(Set<K> missing) {
      keys = keys.isEmpty() ? new LinkedHashSet<>() : keys;
      keys.addAll(missing);
      nanos -= System.nanoTime();
      Map<K, V> values = cache.backend.loadAll(missing);
      nanos += System.nanoTime();
      return values;
    }
  }
}
