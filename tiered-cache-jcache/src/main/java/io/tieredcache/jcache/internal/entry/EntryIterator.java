package io.tieredcache.jcache.internal.entry;

import com.google.common.collect.Iterators;
import io.tieredcache.jcache.internal.spec.Specification;
import java.util.Iterator;
import java.util.Map;
import java.util.NoSuchElementException;
import javax.cache.Cache;
import org.jspecify.annotations.Nullable;

/** Walks a cache's entries. Each one returned counts as a hit and an access. */
public final class EntryIterator<K, V> implements Iterator<Cache.Entry<K, V>> {
  private final Cache<K, V> cache;
  private final EntryReader<K, V> reader;
  private final Iterator<Map.Entry<K, V>> entries;
  private @Nullable K last;

  public EntryIterator(Cache<K, V> cache, EntryReader<K, V> reader) {
    this.cache = cache;
    this.reader = reader;
    entries =
        Iterators.concat(Iterators.transform(reader.pages(), page -> page.entrySet().iterator()));
  }

  @Override
  public boolean hasNext() {
    Specification.checkOpen(cache);
    return Specification.translating(entries::hasNext);
  }

  @Override
  public Cache.Entry<K, V> next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    Map.Entry<K, V> entry = entries.next();
    last = entry.getKey();
    reader.countHit(last);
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
