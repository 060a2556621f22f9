package io.tieredcache.jcache.internal.entry;

import com.google.common.collect.Iterables;
import io.tieredcache.TieredCache;
import io.tieredcache.adapter.Decision.Reading;
import io.tieredcache.jcache.internal.entry.EntryWriter.Kind;
import io.tieredcache.jcache.internal.management.Statistics;
import io.tieredcache.jcache.internal.spec.Specification;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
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
 * Changes many entries. The origin gets them in one call, so it cannot be called under each key's
 * lease. Instead each key is claimed beforehand, which tells afterwards if a change came between.
 */
public final class BulkWriter<K, V> {
  private static final int KEYS_PER_LOAD = 1_000;

  private final TieredCache<K, V> cache;
  private final Origin<K, V> origin;
  private final EntryWriter<K, V> single;
  private final Statistics statistics;

  public BulkWriter(
      TieredCache<K, V> cache,
      Origin<K, V> origin,
      EntryWriter<K, V> single,
      Statistics statistics) {
    this.cache = cache;
    this.origin = origin;
    this.single = single;
    this.statistics = statistics;
  }

  public void putAll(Map<? extends K, ? extends V> entries) {
    if (single.putsArePlain()) {
      long start = statistics.start();
      cache.putAll(entries);
      statistics.countPuts(entries.size(), start);
    } else if (!origin.writesThrough()) {
      Specification.forEach(
          entries.entrySet(), entry -> single.put(entry.getKey(), entry.getValue()));
    } else {
      Map<K, @Nullable Reading<K, V>> claims = claim(entries.keySet());
      List<Cache.Entry<? extends K, ? extends V>> all = new ArrayList<>();
      entries.forEach((key, value) -> all.add(new CacheEntry<K, V>(key, value)));
      Consumer<Cache.Entry<? extends K, ? extends V>> mirror =
          entry ->
              single.mirror(entry.getKey(), entry.getValue(), claims.get(entry.getKey()), false);
      writeThrough(
          all, origin::writeAll, Cache.Entry::getKey, done -> Specification.forEach(done, mirror));
    }
  }

  public void removeAll(Collection<? extends K> keys) {
    if (origin.writesThrough()) {
      writeThrough(new ArrayList<K>(keys), origin::deleteAll, key -> key, this::forget);
    } else {
      forget(keys);
    }
  }

  private void forget(Collection<? extends K> keys) {
    if (!single.removalsArePlain()) {
      Specification.forEach(keys, key -> single.change(key, Kind.MIRROR, WorkingEntry::remove));
    } else {
      cache.invalidateAll(keys);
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

  public void reload(Set<K> keys) {
    for (List<K> part : Iterables.partition(keys, KEYS_PER_LOAD)) {
      Map<K, @Nullable Reading<K, V>> claims = claim(part);
      Map<K, V> values = origin.loadAll(new LinkedHashSet<>(part));
      Specification.forEach(
          part,
          key -> {
            V value = values.get(key);
            if (value != null) {
              single.mirror(key, value, claims.get(key), true);
            }
          });
    }
  }

  private Map<K, @Nullable Reading<K, V>> claim(Collection<? extends K> keys) {
    Map<K, @Nullable Reading<K, V>> claims = new HashMap<>();
    keys.forEach(key -> claims.put(key, single.claim(key)));
    return claims;
  }
}
