package io.tieredcache.spring;

import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;

/** Makes Spring's caches as they are asked for. */
final class SpringCacheManager implements CacheManager, SmartInitializingSingleton {
  private final SpringCacheFactory factory;
  private final BeanFactory beans;
  private final Map<String, SpringCache> caches = new ConcurrentHashMap<>();

  SpringCacheManager(SpringCacheFactory factory, BeanFactory beans) {
    this.factory = factory;
    this.beans = beans;
  }

  @Override
  public void afterSingletonsInstantiated() {
    beans.getBeanProvider(TieredCacheCustomizer.class).forEach(custom -> getCache(custom.name()));
  }

  @Override
  public Cache getCache(String name) {
    SpringCache cache = caches.get(name);
    if (cache != null) {
      return cache;
    }
    // Outside the map's lock, since it may create beans.
    TieredCacheCustomizer<?, ?> customizer = customizerOf(name);
    return caches.computeIfAbsent(name, unused -> factory.create(name, customizer));
  }

  private @Nullable TieredCacheCustomizer<?, ?> customizerOf(String name) {
    TieredCacheCustomizer<?, ?> found = null;
    for (TieredCacheCustomizer<?, ?> customizer :
        beans.getBeanProvider(TieredCacheCustomizer.class)) {
      if (customizer.name().equals(name)) {
        if (found != null) {
          throw new IllegalStateException(
              "Two TieredCacheCustomizer beans build cache \"" + name + "\"");
        }
        found = customizer;
      }
    }
    return found;
  }

  @Override
  public Collection<String> getCacheNames() {
    return Set.copyOf(caches.keySet());
  }
}
