package io.tieredcache.jcache;

import com.google.common.collect.Iterables;
import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import io.tieredcache.adapter.Decision.Reading;
import io.tieredcache.jcache.Mutation.Kind;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import javax.cache.Cache;
import javax.cache.integration.CacheWriterException;
import org.jspecify.annotations.Nullable;

/**
 * Changes of many keys. The origin gets them in one call, so it cannot be called under each key's
 * lease; instead each key is claimed beforehand, which tells afterwards if a change came between.
 */
final class Batches<K, V> {
  private static final int KEYS_PER_LOAD = 1_000;
  private static final int VALUES_PER_PAGE = 256;

  private final JCache<K, V> cache;

  Batches(JCache<K, V> cache) {
    this.cache = cache;
  }

  void putAll(Map<? extends K, ? extends V> entries) {
    if (cache.putsArePlain()) {
      long start = cache.statistics.start();
      cache.tiered.putAll(entries);
      cache.statistics.countPuts(entries.size(), start);
    } else if (!cache.backend.writesThrough()) {
      Calls.forEach(entries.entrySet(), entry -> cache.put(entry.getKey(), entry.getValue()));
    } else {
      Map<K, @Nullable Reading<K, V>> claims = claim(entries.keySet());
      List<Cache.Entry<? extends K, ? extends V>> all = new ArrayList<>();
      entries.forEach((key, value) -> all.add(new CacheEntry<K, V>(key, value)));
      Consumer<Cache.Entry<? extends K, ? extends V>> mirror =
          entry ->
              Mutation.mirror(
                  cache, entry.getKey(), entry.getValue(), claims.get(entry.getKey()), false);
      writeThrough(
          all, cache.backend::writeAll, Cache.Entry::getKey, done -> Calls.forEach(done, mirror));
    }
  }

  void removeAll(Collection<? extends K> keys) {
    if (cache.backend.writesThrough()) {
      writeThrough(new ArrayList<K>(keys), cache.backend::deleteAll, key -> key, this::forget);
    } else {
      forget(keys);
    }
  }

  /** The final clear reaches what a walk over Redis cannot: L1 copies and loads under way. */
  void removeAll() {
    Calls.forEach(this::pages, page -> removeAll(page.keySet()));
    cache.tiered.clear();
  }

  private void forget(Collection<? extends K> keys) {
    if (cache.events.isHeard() || cache.statistics.enabled) {
      Calls.forEach(
          keys, key -> new Mutation<>(cache, key, Kind.MIRROR, WorkingEntry::remove).run());
    } else {
      cache.tiered.invalidateAll(keys);
    }
  }

  /** Calls the writer, and then applies to the cache as much as it got done. */
  private <T> void writeThrough(
      List<T> items,
      Consumer<Collection<T>> writer,
      Function<T, K> keyOf,
      Consumer<List<T>> apply) {
    if (items.isEmpty()) {
      return;
    }
    Collection<T> pending = new ArrayList<>(items);
    try {
      writer.accept(pending);
    } catch (CacheWriterException e) {
      Set<K> failed = new HashSet<>();
      pending.forEach(item -> failed.add(keyOf.apply(item)));
      apply.accept(items.stream().filter(item -> !failed.contains(keyOf.apply(item))).toList());
      throw e;
    }
    apply.accept(items);
  }

  void reload(Set<K> keys) {
    for (List<K> part : Iterables.partition(keys, KEYS_PER_LOAD)) {
      Map<K, @Nullable Reading<K, V>> claims = claim(part);
      Map<K, V> values = cache.backend.loadAll(new LinkedHashSet<>(part));
      Calls.forEach(
          part,
          key -> {
            V value = values.get(key);
            if (value != null) {
              Mutation.mirror(cache, key, value, claims.get(key), true);
            }
          });
    }
  }

  private Map<K, @Nullable Reading<K, V>> claim(Collection<? extends K> keys) {
    Map<K, @Nullable Reading<K, V>> claims = new HashMap<>();
    keys.forEach(key -> claims.put(key, Mutation.claim(cache, key)));
    return claims;
  }

  /** Walks all that Redis holds, a few entries at a time. */
  Iterator<Map<K, V>> pages() {
    Iterator<List<K>> keys =
        Iterators.concat(
            Iterators.transform(
                cache.access.keyPages(),
                page -> Lists.partition(page, VALUES_PER_PAGE).iterator()));
    return Iterators.transform(keys, cache.tiered::getAllPresent);
  }
}
