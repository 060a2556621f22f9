package io.tieredcache.spring;

import io.tieredcache.TieredCacheException;
import io.tieredcache.spi.CacheAccess.Isolation;
import io.tieredcache.spi.Decision;
import io.tieredcache.spi.Update;
import org.jspecify.annotations.Nullable;

/**
 * A put that becomes an eviction if the key has changed since the fence: the other writer may have
 * been the later one in the database.
 */
record FencedPut(SpringCache cache, Object key, Object value, long fence)
    implements Decision<Object, Object> {

  /** Returns false if Redis did not take it, and so the key must still be evicted. */
  boolean send() {
    try {
      cache.access.update(key, Isolation.SHARED, this);
      return true;
    } catch (TieredCacheException unreachableOrInterrupted) {
      return false;
    }
  }

  @Override
  public IfMissing ifMissing() {
    return IfMissing.OVERTAKE;
  }

  /** The sync shows what came before the update's read, and a later change repeats the update. */
  @Override
  public Update<Object> apply(@Nullable Object current) {
    cache.manager.sync();
    return cache.access.hasChangedSince(key, fence) ? Update.remove() : Update.put(value);
  }
}
