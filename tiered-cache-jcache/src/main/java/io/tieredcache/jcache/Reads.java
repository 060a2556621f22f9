package io.tieredcache.jcache;

import io.tieredcache.BulkLoader;
import io.tieredcache.Loader;
import java.util.HashSet;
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
    if (value != null) {
      follow(key, loaded);
    }
    return value;
  }

  Map<K, V> getAll(Set<? extends K> keys) {
    long start = cache.statistics.start();
    catchUp();
    Loading loading = new Loading();
    Map<K, V> found =
        cache.backend.readsThrough ? cache.tiered.getAll(keys, loading) : cache.tiered.getAll(keys);
    long hits = found.keySet().stream().filter(key -> !loading.has(key)).count();
    cache.statistics.countReads(hits, keys.size() - hits, timeOf(start, loading));
    Calls.<K>forEach(found.keySet(), key -> follow(key, loading.has(key)));
    return found;
  }

  /** Loads the keys that have no value, whether or not the cache reads through. */
  void loadMissing(Set<K> keys) {
    Loading loading = new Loading();
    Set<K> found = cache.tiered.getAll(keys, loading).keySet();
    Calls.<K>forEach(found.stream().filter(loading::has).toList(), key -> follow(key, true));
  }

  /** The specification leaves the loader's time out of a read's. */
  private long timeOf(long start, @Nullable Loading loading) {
    return start == 0 || loading == null ? start : start + loading.nanos;
  }

  private void follow(K key, boolean loaded) {
    if (!loaded) {
      cache.accesses.note(key);
    } else if (cache.events.isHeard()) {
      // What a change has fenced, or the policy has expired at once, was never created.
      V created = cache.tiered.getIfPresent(key);
      if (created != null) {
        cache.events.announce(EventType.CREATED, key, null, created);
      }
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
      keys = keys.isEmpty() ? new HashSet<>() : keys;
      keys.addAll(missing);
      nanos -= System.nanoTime();
      Map<K, V> values = cache.backend.loadAll(missing);
      nanos += System.nanoTime();
      return values;
    }
  }
}
