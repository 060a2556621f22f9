package io.tieredcache.spring.internal.boot;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import io.tieredcache.CacheBuilder;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.BuilderAccess;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.adapter.Messages;
import io.tieredcache.spring.TieredCacheCustomizer;
import io.tieredcache.spring.internal.cache.BackgroundRefresh;
import io.tieredcache.spring.internal.cache.SpringCache;
import io.tieredcache.spring.internal.cache.WorkerPool;
import io.tieredcache.spring.internal.settings.ApplicationSettings;
import io.tieredcache.spring.internal.transaction.CacheStore;
import io.tieredcache.spring.internal.transaction.Change;
import io.tieredcache.spring.internal.transaction.TransactionFences;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.cache.interceptor.SimpleCacheErrorHandler;
import org.springframework.core.ResolvableType;

/** Builds Spring's caches as they are asked for, and also lists the others of their namespace. */
final class SpringCacheManager implements CacheManager {
  static final String BEAN = "tieredCaches";

  /** Methods are often cached because they are slow, and callers' threads bound them already. */
  private static final Duration LOAD_TIMEOUT = Duration.ofMinutes(5);

  private static final int CONCURRENT_LOADS = 1_000;

  private final TieredCacheManager manager;
  private final ApplicationSettings application;
  private final TransactionFences fences;
  private final WorkerPool workers;
  private final CacheNames names;
  private final ObjectProvider<TieredCacheCustomizer<?, ?>> customizers;
  private final ObjectProvider<CacheAspectSupport> aspects;
  private final ClearOnlyCacheManager others;
  private final Map<String, SpringCache> caches = new ConcurrentHashMap<>();
  private final Supplier<SpringCache> tags = Suppliers.memoize(this::createTagCache);

  SpringCacheManager(
      TieredCacheManager manager,
      ApplicationSettings application,
      TransactionFences fences,
      WorkerPool workers,
      CacheNames names,
      BeanFactory beans) {
    this.manager = manager;
    this.application = application;
    this.fences = fences;
    this.workers = workers;
    this.names = names;
    this.customizers = beans.getBeanProvider(ResolvableType.forClass(TieredCacheCustomizer.class));
    this.aspects = beans.getBeanProvider(CacheAspectSupport.class);
    this.others = new ClearOnlyCacheManager(manager);
  }

  @Override
  public @Nullable Cache getCache(String name) {
    SpringCache cache = caches.get(name);
    if (cache != null) {
      return cache;
    }
    // This may create beans, so it stays outside the map's lock.
    var custom = customizers.stream().filter(each -> each.name().equals(name)).toList();
    if (custom.size() > 1) {
      throw new IllegalStateException(
          "Two TieredCacheCustomizer beans build cache " + Messages.quote(name));
    }
    cache =
        caches.computeIfAbsent(
            name, unused -> custom.isEmpty() ? createUnlessTaken(name) : create(custom.get(0)));
    return cache != null ? cache : others.getCache(name);
  }

  @Override
  public Collection<String> getCacheNames() {
    Set<String> all = names.all();
    all.addAll(others.getCacheNames());
    return all;
  }

  /**
   * Returns the cache whose keys name tags. It has no name of its own, and only takes evictions.
   */
  Cache tagCache() {
    return tags.get();
  }

  @SuppressWarnings("unchecked") // Its key converter makes texts of all keys.
  private SpringCache createTagCache() {
    var tiered =
        (TieredCache<Object, Object>) (TieredCache<?, ?>) ManagerAccess.of(manager).tagCache();
    return adapt(tiered, String.class, null, tags);
  }

  private @Nullable SpringCache createUnlessTaken(String name) {
    if (others.getCache(name) != null) {
      return null;
    }
    CacheBuilder<Object, Object> builder = builder(name, Object.class, Object.class);
    if (!application.settings.flag(name, "refresh-in-background", false)) {
      return adapt(builder.build(), Object.class, null);
    }
    BackgroundRefresh refresh = new BackgroundRefresh(workers);
    return adapt(builder.build(refresh), Object.class, refresh);
  }

  @SuppressWarnings("unchecked") // The codecs refuse keys and values of other types.
  private <K, V> SpringCache create(TieredCacheCustomizer<K, V> custom) {
    var built = custom.build().apply(builder(custom.name(), custom.keyType(), custom.valueType()));
    return adapt((TieredCache<Object, Object>) built, custom.keyType(), null);
  }

  /**
   * These are Spring's defaults. A time to live means what it says, unless the cache has a loader
   * or asks for a backup. There is no circuit breaker, as it would fail calls that work uncached.
   */
  private <K, V> CacheBuilder<K, V> builder(String name, Class<K> keyType, Class<V> valueType) {
    CacheBuilder<K, V> builder =
        application.springCache.applyTo(manager.cache(name, keyType, valueType));
    BuilderAccess.of(builder).keepBackupOnlyWithLoader();
    return application.settings.configure(
        builder
            .outageWhen(OutageRule::includes)
            .circuitBreaker(0, Duration.ZERO)
            .loadTimeout(LOAD_TIMEOUT)
            .maximumConcurrentLoads(CONCURRENT_LOADS));
  }

  private SpringCache adapt(
      TieredCache<Object, Object> tiered, Class<?> keyType, @Nullable BackgroundRefresh refresh) {
    names.add(tiered.name());
    return adapt(tiered, keyType, refresh, () -> requireNonNull(caches.get(tiered.name())));
  }

  private SpringCache adapt(
      TieredCache<Object, Object> tiered,
      Class<?> keyType,
      @Nullable BackgroundRefresh refresh,
      Supplier<SpringCache> adapted) {
    BiConsumer<Change, RuntimeException> onFailure =
        (change, failure) -> adapted.get().report(change, failure, errorHandler());
    return new SpringCache(
        new CacheStore(manager, tiered, keyType, refresh == null, onFailure),
        fences,
        workers,
        refresh);
  }

  private CacheErrorHandler errorHandler() {
    CacheAspectSupport aspect = aspects.getIfUnique();
    return aspect != null ? aspect.getErrorHandler() : new SimpleCacheErrorHandler();
  }
}
