package io.tieredcache.benchmarks.speed;

import static java.util.Objects.requireNonNull;

import io.tieredcache.CacheBuilder;
import io.tieredcache.benchmarks.peers.Store;
import io.tieredcache.spring.TieredCacheCustomizer;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.interceptor.CacheResolver;

/**
 * {@code @Cacheable} and {@code @CachePut} through a real proxy, with a bean for each cache.
 *
 * @param typed whether our caches declare their types, and so share the records of the builder's
 */
record SpringStores(SpringProvider provider, boolean typed) implements Stores {

  @Override
  public <K> List<? extends Store<K, String>> open(Trial trial, Shape<K> shape) {
    var application = provider.application(trial, shape.localSize());
    for (String name : shape.cacheNames()) {
      application.registerBean(name, Items.class, () -> new Items(name));
      if (typed) {
        application.registerBean(
            name + "Types",
            TieredCacheCustomizer.class,
            () ->
                new TieredCacheCustomizer<>(
                    name, shape.keyType(), String.class, CacheBuilder::build));
      }
    }
    application.registerBean(
        "byBean", CacheResolver.class, () -> byBean(application.getBean(CacheManager.class)));
    application.refresh();
    return shape.cacheNames().stream()
        .map(name -> new Adapter<K>(application.getBean(name, Items.class)))
        .toList();
  }

  /** Looks the cache up by name on each call, as the default resolver does. */
  private static CacheResolver byBean(CacheManager caches) {
    return call -> List.of(requireNonNull(caches.getCache(((Items) call.getTarget()).cache)));
  }

  @CacheConfig(cacheResolver = "byBean")
  static class Items {
    private final String cache;

    Items(String cache) {
      this.cache = cache;
    }

    /** Runs only on a miss, which the row then reports. */
    @Cacheable
    public @Nullable String find(Object key) {
      return null;
    }

    @CachePut(key = "#p0")
    public String save(Object key, String value) {
      return value;
    }
  }

  private record Adapter<K>(Items items) implements Store<K, String> {
    @Override
    public @Nullable String get(K key) {
      return items.find(key);
    }

    @Override
    public void put(K key, String value) {
      items.save(key, value);
    }

    @Override
    public void putAll(Map<K, String> entries) {
      entries.forEach(this::put);
    }
  }
}
