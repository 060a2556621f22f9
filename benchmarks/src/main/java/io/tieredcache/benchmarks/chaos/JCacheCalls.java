package io.tieredcache.benchmarks.chaos;

import io.tieredcache.TieredCacheManager;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import io.tieredcache.jcache.TieredCachingProvider;
import io.tieredcache.jcache.TieredConfiguration;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.function.Function;
import java.util.random.RandomGenerator;
import javax.cache.Cache;
import javax.cache.CacheManager;
import javax.cache.integration.CacheLoader;
import org.jspecify.annotations.Nullable;

/** A cache of the JCache provider. */
record JCacheCalls(Cache<Integer, String> cache) implements Calls, Calls.Atomic {

  /** Returns a provider's manager on the node that all other calls use too. */
  static CacheManager managerOn(TieredCacheManager node) {
    Properties properties = new Properties();
    properties.put("tieredcache.jcache.manager", node);
    return new TieredCachingProvider().getCacheManager(null, null, properties);
  }

  static JCacheCalls readThrough(CacheManager manager, KeyRange range, Loaders loaders) {
    TieredConfiguration<Integer, String> configuration = configuration();
    configuration.setReadThrough(true).setCacheLoaderFactory(() -> new RowLoader(loaders));
    return new JCacheCalls(manager.createCache(range.cacheName, configuration));
  }

  static JCacheCalls withoutLoader(CacheManager manager, KeyRange range) {
    return new JCacheCalls(manager.createCache(range.cacheName, configuration()));
  }

  private static TieredConfiguration<Integer, String> configuration() {
    TieredConfiguration<Integer, String> configuration = new TieredConfiguration<>();
    configuration.setTypes(Integer.class, String.class);
    // Less than the range, so that reads reach Redis too.
    return configuration.customize(
        cache -> cache.maximumSize(96).maximumConcurrentLoads(Loaders.MAX_CONCURRENT));
  }

  @Override
  public Answer get(int key, RandomGenerator random) {
    return new Answer(cache.get(key), Outcome.OK);
  }

  @Override
  public Map<Integer, String> getAll(Set<Integer> keys, RandomGenerator random) {
    return cache.getAll(keys);
  }

  @Override
  public void putAll(Map<Integer, String> rows, RandomGenerator random) {
    if (rows.size() > 1) {
      cache.putAll(rows);
    } else {
      rows.forEach(random.nextInt(4) == 0 ? cache::getAndPut : cache::put);
    }
  }

  @Override
  public void invalidateAll(Set<Integer> keys, RandomGenerator random) {
    if (keys.size() > 1) {
      cache.removeAll(keys);
    } else {
      keys.forEach(random.nextInt(4) == 0 ? cache::getAndRemove : cache::remove);
    }
  }

  @Override
  public boolean update(
      int key, Function<@Nullable String, String> function, RandomGenerator random) {
    if (random.nextInt(3) == 0) {
      String old = cache.get(key);
      String next = function.apply(old);
      return old == null ? cache.putIfAbsent(key, next) : cache.replace(key, old, next);
    }
    return cache.invoke(
        key,
        (entry, arguments) -> {
          entry.setValue(function.apply(entry.getValue()));
          return true;
        });
  }

  private record RowLoader(Loaders loaders) implements CacheLoader<Integer, String> {
    @Override
    public @Nullable String load(Integer key) {
      return loaders.loadUnchecked(key);
    }

    @Override
    public Map<Integer, String> loadAll(Iterable<? extends Integer> keys) {
      Map<Integer, String> rows = new HashMap<>();
      keys.forEach(key -> rows.computeIfAbsent(key, this::load));
      return rows;
    }
  }
}
