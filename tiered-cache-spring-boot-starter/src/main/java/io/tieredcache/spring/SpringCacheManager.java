package io.tieredcache.spring;

import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;

/** Makes Spring's caches as they are asked for, and also lists the others of their namespace. */
final class SpringCacheManager implements CacheManager {
  static final String BEAN = "tieredCaches";

  private final SpringCacheFactory factory;
  private final CacheNames names;
  private final OtherCaches others;
  private final BeanFactory beans;
  private final Map<String, SpringCache> caches = new ConcurrentHashMap<>();

  SpringCacheManager(SpringCacheFactory factory, CacheNames names, BeanFactory beans) {
    this.factory = factory;
    this.names = names;
    this.others = new OtherCaches(factory.manager);
    this.beans = beans;
  }

  @Override
  public @Nullable Cache getCache(String name) {
    SpringCache cache = caches.get(name);
    if (cache != null) {
      return cache;
    }
    // Outside the map's lock, since it may create beans.
    TieredCacheCustomizer<?, ?> customizer = customizerOf(name);
    cache = caches.computeIfAbsent(name, unused -> createUnlessTaken(name, customizer));
    return cache != null ? cache : others.getCache(name);
  }

  private @Nullable SpringCache createUnlessTaken(
      String name, @Nullable TieredCacheCustomizer<?, ?> customizer) {
    if (customizer == null && others.getCache(name) != null) {
      return null;
    }
    SpringCache cache = factory.create(name, customizer);
    names.add(name);
    return cache;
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
    Set<String> all = names.all();
    all.addAll(others.getCacheNames());
    return all;
  }
}
