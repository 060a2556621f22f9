package io.tieredcache.spring.internal.manager;

import com.google.common.collect.Streams;
import io.tieredcache.adapter.Messages;
import io.tieredcache.spring.TieredCacheCustomizer;
import io.tieredcache.spring.internal.cache.SpringCache;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;

/** Makes Spring's caches as they are asked for, and also lists the others of their namespace. */
public final class SpringCacheManager implements CacheManager {
  public static final String BEAN = "tieredCaches";

  private final SpringCacheFactory factory;
  private final CacheNames names;
  private final ClearOnlyCacheManager others;
  private final Iterable<TieredCacheCustomizer<?, ?>> customizers;
  private final Map<String, SpringCache> caches = new ConcurrentHashMap<>();

  public SpringCacheManager(
      SpringCacheFactory factory,
      CacheNames names,
      ClearOnlyCacheManager others,
      Iterable<TieredCacheCustomizer<?, ?>> customizers) {
    this.factory = factory;
    this.names = names;
    this.others = others;
    this.customizers = customizers;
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
    SpringCache cache = customizer == null ? factory.create(name) : factory.create(customizer);
    names.add(name);
    return cache;
  }

  private @Nullable TieredCacheCustomizer<?, ?> customizerOf(String name) {
    var found = Streams.stream(customizers).filter(each -> each.name().equals(name)).toList();
    if (found.size() > 1) {
      throw new IllegalStateException(
          "Two TieredCacheCustomizer beans build cache " + Messages.quote(name));
    }
    return found.isEmpty() ? null : found.get(0);
  }

  @Override
  public Collection<String> getCacheNames() {
    Set<String> all = names.all();
    all.addAll(others.getCacheNames());
    return all;
  }
}
