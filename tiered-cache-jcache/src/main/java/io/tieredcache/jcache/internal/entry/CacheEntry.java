package io.tieredcache.jcache.internal.entry;

import io.tieredcache.jcache.internal.spec.Specification;
import java.util.AbstractMap;
import javax.cache.Cache;

/** A key and its value, for iterators and writers. It unwraps to a {@link java.util.Map.Entry}. */
final class CacheEntry<K, V> extends AbstractMap.SimpleImmutableEntry<K, V>
    implements Cache.Entry<K, V> {
  private static final long serialVersionUID = 1;

  CacheEntry(K key, V value) {
    super(key, value);
  }

  @Override
  public <T> T unwrap(Class<T> type) {
    return Specification.unwrap(type, this);
  }
}
