package io.tieredcache.spring.internal.manager;

import io.tieredcache.CacheBuilder;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.BuilderAccess;
import io.tieredcache.config.Settings;
import io.tieredcache.spring.TieredCacheCustomizer;
import io.tieredcache.spring.internal.cache.BackgroundRefresh;
import io.tieredcache.spring.internal.cache.SpringCache;
import io.tieredcache.spring.internal.cache.WorkerPool;
import io.tieredcache.spring.internal.settings.SpringCacheProperties;
import io.tieredcache.spring.internal.store.CacheStore;
import io.tieredcache.spring.internal.transaction.TransactionFences;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Builds one of Spring's caches from Spring's defaults, the settings and its customizer. */
public final class SpringCacheFactory {
  /** Methods are often cached because they are slow, and callers' threads bound them already. */
  private static final Duration LOAD_TIMEOUT = Duration.ofMinutes(5);

  private static final int CONCURRENT_LOADS = 1_000;

  private final TieredCacheManager manager;
  private final Settings settings;
  private final SpringCacheProperties springProperties;
  private final TransactionFences fences;
  private final WorkerPool workers;

  public SpringCacheFactory(
      TieredCacheManager manager,
      Settings settings,
      SpringCacheProperties springProperties,
      TransactionFences fences,
      WorkerPool workers) {
    this.manager = manager;
    this.settings = settings;
    this.springProperties = springProperties;
    this.fences = fences;
    this.workers = workers;
  }

  SpringCache create(String name) {
    CacheBuilder<Object, Object> builder = builder(name, Object.class, Object.class);
    if (!settings.flag(name, "refresh-in-background", false)) {
      return adapt(builder.build(), Object.class, null);
    }
    BackgroundRefresh refresh = new BackgroundRefresh(workers);
    return adapt(builder.build(refresh), Object.class, refresh);
  }

  @SuppressWarnings("unchecked") // The codecs refuse keys and values of other types.
  <K, V> SpringCache create(TieredCacheCustomizer<K, V> custom) {
    TieredCache<K, V> built =
        custom.build().apply(builder(custom.name(), custom.keyType(), custom.valueType()));
    return adapt((TieredCache<Object, Object>) built, custom.keyType(), null);
  }

  private SpringCache adapt(
      TieredCache<Object, Object> tiered, Class<?> keyType, @Nullable BackgroundRefresh refresh) {

    return new SpringCache(
        new CacheStore(manager, tiered, keyType, refresh == null), fences, workers, refresh);
  }

  /**
   * These are Spring's defaults. A time to live means what it says, unless the cache has a loader
   * or asks for a backup. There is no circuit breaker, as it would fail calls that work uncached.
   */
  private <K, V> CacheBuilder<K, V> builder(String name, Class<K> keyType, Class<V> valueType) {
    CacheBuilder<K, V> builder = manager.cache(name, keyType, valueType);
    BuilderAccess.of(builder).keepBackupOnlyWithLoader();
    return settings.configure(
        springProperties
            .applyTo(builder)
            .outageWhen(OutageRule::includes)
            .circuitBreaker(0, Duration.ZERO)
            .loadTimeout(LOAD_TIMEOUT)
            .maximumConcurrentLoads(CONCURRENT_LOADS));
  }
}
