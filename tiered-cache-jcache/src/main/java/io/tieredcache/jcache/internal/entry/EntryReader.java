package io.tieredcache.jcache.internal.entry;

import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import io.tieredcache.BulkLoader;
import io.tieredcache.Loader;
import io.tieredcache.TieredCache;
import io.tieredcache.adapter.EntryAccess;
import io.tieredcache.jcache.internal.event.EventDispatcher;
import io.tieredcache.jcache.internal.management.Statistics;
import io.tieredcache.jcache.internal.spec.Specification;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import javax.cache.Cache;
import javax.cache.event.EventType;
import org.jspecify.annotations.Nullable;

/** Reads entries, and adds what the specification asks: counts, accesses and events of loads. */
public final class EntryReader<K, V> {
  private static final int VALUES_PER_PAGE = 256;

  private final TieredCache<K, V> cache;
  private final EntryAccess<K, V> access;
  private final Origin<K, V> origin;
  private final AccessRecorder<K, V> accesses;
  private final EventDispatcher<K, V> events;
  private final Statistics statistics;

  public EntryReader(
      TieredCache<K, V> cache,
      Origin<K, V> origin,
      AccessRecorder<K, V> accesses,
      EventDispatcher<K, V> events,
      Statistics statistics) {
    this.cache = cache;
    this.access = EntryAccess.of(cache);
    this.origin = origin;
    this.accesses = accesses;
    this.events = events;
    this.statistics = statistics;
  }

  /** Returns whether a read has nothing to do beyond the engine's. */
  private boolean isPlain() {
    return !accesses.isNeeded()
        && !statistics.isEnabled()
        && !(origin.readsThrough && events.isHeard());
  }

  public @Nullable V get(K key) {
    if (isPlain()) {
      return cache.get(key);
    }
    long start = statistics.start();
    Loading loading = new Loading();
    V value = origin.readsThrough ? cache.get(key, loading) : cache.get(key);
    boolean loaded = loading.has(key);
    statistics.countRead(value != null && !loaded, timeOf(start, loading));
    if (value != null && loaded) {
      announceLoad(key);
    } else if (value != null) {
      accesses.note(key);
    }
    return value;
  }

  public Map<K, V> getAll(Set<? extends K> keys) {
    if (isPlain()) {
      return cache.getAll(keys);
    }
    long start = statistics.start();
    Loading loading = new Loading();
    Map<K, V> found = origin.readsThrough ? cache.getAll(keys, loading) : cache.getAll(keys);
    List<K> loaded = loading.keysAmong(found);
    int hits = found.size() - loaded.size();
    statistics.countReads(hits, keys.size() - hits, timeOf(start, loading));
    if (accesses.isNeeded()) {
      found.keySet().stream().filter(key -> !loading.has(key)).forEach(accesses::note);
    }
    Specification.forEach(loaded, this::announceLoad);
    return found;
  }

  /** Loads the keys that have no value, whether or not the cache reads through. */
  public void loadMissing(Set<K> keys) {
    Loading loading = new Loading();
    Map<K, V> found = access.withoutStrictReads().getAll(keys, loading);
    Specification.forEach(loading.keysAmong(found), this::announceLoad);
  }

  /** The specification leaves the loader's time out of a read's. */
  private long timeOf(long start, Loading loading) {
    return start == 0 ? 0 : start + loading.nanos;
  }

  private void announceLoad(K key) {
    // What a change has fenced, or the policy has expired at once, was never created.
    V created = events.isHeard() ? access.withoutStrictReads().getIfPresent(key) : null;
    if (created != null) {
      K copy = access.copyOfKey(key);
      events.announce(events.reserve(copy), EventType.CREATED, copy, null, created);
    }
  }

  /** Each entry that the iterator returns counts as a hit and an access. */
  public Iterator<Cache.Entry<K, V>> iterator(Runnable checkOpen, Consumer<K> remove) {
    Iterator<Map.Entry<K, V>> entries =
        Iterators.concat(Iterators.transform(pages(), page -> page.entrySet().iterator()));
    return new Iterator<>() {
      private @Nullable K last;

      @Override
      public boolean hasNext() {
        checkOpen.run();
        return Specification.translating(entries::hasNext);
      }

      @Override
      public Cache.Entry<K, V> next() {
        checkOpen.run();
        Map.Entry<K, V> entry = Specification.translating(entries::next);
        last = entry.getKey();
        statistics.countRead(true, statistics.start());
        accesses.note(last);
        return new CacheEntry<>(last, entry.getValue());
      }

      @Override
      public void remove() {
        if (last == null) {
          throw new IllegalStateException("remove() must follow next()");
        }
        remove.accept(last);
        last = null;
      }
    };
  }

  /** Walks all that Redis holds, a few entries at a time. */
  public Iterator<Map<K, V>> pages() {
    Iterator<List<K>> keys =
        Iterators.concat(
            Iterators.transform(
                access.keyPages(), page -> Lists.partition(page, VALUES_PER_PAGE).iterator()));
    return Iterators.transform(keys, cache::getAllPresent);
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
      V value = origin.load(key);
      nanos += System.nanoTime();
      return value;
    }

    @Override
    public Map<K, V> loadAll(Set<K> missing) {
      keys = keys.isEmpty() ? new LinkedHashSet<>() : keys;
      keys.addAll(missing);
      nanos -= System.nanoTime();
      Map<K, V> values = origin.loadAll(missing);
      nanos += System.nanoTime();
      return values;
    }
  }
}
