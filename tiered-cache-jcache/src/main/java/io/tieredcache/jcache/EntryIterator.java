package io.tieredcache.jcache;

import com.google.common.collect.Iterators;
import java.util.Iterator;
import java.util.Map;
import java.util.NoSuchElementException;
import javax.cache.Cache;
import org.jspecify.annotations.Nullable;

/** Walks a cache's entries. Each one returned counts as a hit and an access. */
final class EntryIterator<K, V> implements Iterator<Cache.Entry<K, V>> {
  private final JCache<K, V> cache;
  private final Iterator<Map.Entry<K, V>> entries;
  private @Nullable K last;

  EntryIterator(JCache<K, V> cache, Iterator<Map<K, V>> pages) {
    this.cache = cache;
    entries = Iterators.concat(Iterators.transform(pages, page -> page.entrySet().iterator()));
  }

  @Override
  public boolean hasNext() {
    cache.checkOpen();
    return Calls.translating(entries::hasNext);
  }

  @Override
  public Cache.Entry<K, V> next() {
    long start = cache.statistics.start();
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    Map.Entry<K, V> entry = entries.next();
    last = entry.getKey();
    cache.statistics.countRead(true, start);
    cache.accesses.note(last);
    return new CacheEntry<>(last, entry.getValue());
  }

  @Override
  public void remove() {
    K key = last;
    if (key == null) {
      throw new IllegalStateException("remove() must follow next()");
    }
    last = null;
    cache.remove(key);
  }
}
