package io.tieredcache.spring.internal.boot;

import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.Messages;
import java.util.Collection;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.CacheManager;

/**
 * Shows Spring the caches that were built without it, such as Hibernate's regions, so that they can
 * be listed and cleared. Their entries are not Spring's to read or write.
 */
record ClearOnlyCacheManager(TieredCacheManager manager) implements CacheManager {
  @Override
  public @Nullable Cache getCache(String name) {
    return caches()
        .filter(cache -> cache.name().equals(name))
        .findAny()
        .map(ClearOnly::new)
        .orElse(null);
  }

  @Override
  public Collection<String> getCacheNames() {
    return caches().map(TieredCache::name).toList();
  }

  private Stream<TieredCache<?, ?>> caches() {
    return manager.caches().stream().filter(cache -> !cache.name().equals(CacheNames.CACHE));
  }

  private record ClearOnly(TieredCache<?, ?> cache) implements Cache {
    @Override
    public String getName() {
      return cache.name();
    }

    @Override
    public Object getNativeCache() {
      return cache;
    }

    @Override
    public void clear() {
      cache.clear();
    }

    @Override
    public ValueWrapper get(Object key) {
      throw refusal();
    }

    @Override
    public <T> T get(Object key, @Nullable Class<T> type) {
      throw refusal();
    }

    @Override
    public <T> T get(Object key, Callable<T> loader) {
      throw refusal();
    }

    @Override
    public void put(Object key, @Nullable Object value) {
      throw refusal();
    }

    @Override
    public void evict(Object key) {
      throw refusal();
    }

    private IllegalStateException refusal() {
      return new IllegalStateException(
          "Cache "
              + Messages.quote(getName())
              + " is a region of Hibernate, or was built in code, so Spring can only clear it. Give"
              + " Spring's cache another name");
    }
  }
}
