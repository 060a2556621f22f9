package io.tieredcache.spring;

import com.google.common.base.Suppliers;
import io.tieredcache.TieredCacheManager;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.CacheManager;

/**
 * The caches that the application has, whether or not this instance has used them. A new instance
 * can then clear what the others have filled.
 */
final class CacheNames implements SmartInitializingSingleton, AutoCloseable {
  private final TieredCacheManager manager;
  private final List<String> configured;
  private final ConfigurableListableBeanFactory beans;
  private final Set<String> used = ConcurrentHashMap.newKeySet();

  private volatile Supplier<Set<String>> annotated = Set::of;
  private volatile @Nullable SharedCacheNames shared;

  CacheNames(
      TieredCacheManager manager, List<String> configured, ConfigurableListableBeanFactory beans) {
    this.manager = manager;
    this.configured = configured;
    this.beans = beans;
  }

  @Override
  public void afterSingletonsInstantiated() {
    annotated = Suppliers.memoize(() -> AnnotatedCacheNames.of(beans));
    if (Actuator.hasCachesEndpoint(beans)) {
      SharedCacheNames names = new SharedCacheNames(manager, used);
      shared = names;
      names.publishSoon();
    }
    // Built now, these show their mistakes at the start.
    CacheManager caches = beans.getBean(SpringCacheManager.BEAN, CacheManager.class);
    configured.forEach(caches::getCache);
    beans
        .getBeanProvider(TieredCacheCustomizer.class)
        .forEach(custom -> caches.getCache(custom.name()));
  }

  void add(String name) {
    used.add(name);
    Optional.ofNullable(shared).ifPresent(SharedCacheNames::publishSoon);
  }

  Set<String> all() {
    Set<String> all = new TreeSet<>(used);
    all.addAll(configured);
    all.addAll(annotated.get());
    Optional.ofNullable(shared).ifPresent(names -> all.addAll(names.all()));
    return all;
  }

  @Override
  public void close() {
    Optional.ofNullable(shared).ifPresent(SharedCacheNames::close);
  }
}
