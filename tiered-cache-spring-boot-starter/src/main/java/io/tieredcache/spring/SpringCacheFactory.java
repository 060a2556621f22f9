package io.tieredcache.spring;

import io.tieredcache.CacheBuilder;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.config.Settings;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.core.env.Environment;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.CompositeTaskDecorator;
import org.springframework.util.function.SingletonSupplier;

/** Builds Spring's caches, and holds what they share. */
final class SpringCacheFactory implements SmartInitializingSingleton, AutoCloseable {
  /** Methods are often cached because they are slow, and callers' threads bound them already. */
  private static final Duration LOAD_TIMEOUT = Duration.ofMinutes(5);

  private static final int CONCURRENT_LOADS = 1_000;

  final TieredCacheManager manager;
  final Snapshots snapshots;
  final Workers workers;

  private final Settings settings;
  private final SpringCacheProperties springProperties;
  private final BeanFactory beans;

  SpringCacheFactory(
      TieredCacheManager manager,
      Settings settings,
      Snapshots snapshots,
      ConfigurableListableBeanFactory beans) {
    this.manager = manager;
    this.settings = settings;
    this.snapshots = snapshots;
    this.beans = beans;
    this.springProperties = SpringCacheProperties.of(beans.getBean(Environment.class));
    Supplier<TaskDecorator> decorator =
        () ->
            new CompositeTaskDecorator(
                beans.getBeanProvider(TaskDecorator.class).orderedStream().toList());
    this.workers = new Workers(beans.getBeanClassLoader(), SingletonSupplier.of(decorator));
  }

  @Override
  public void afterSingletonsInstantiated() {
    beans.getBeanProvider(CacheAspectSupport.class).forEach(FencingInterceptor::adapt);
  }

  SpringCache create(String name, @Nullable TieredCacheCustomizer<?, ?> customizer) {
    boolean strict = settings.flag(name, "strict-reads", false);
    if (customizer != null) {
      return new SpringCache(this, build(customizer), strict, null);
    }
    CacheBuilder<Object, Object> builder = builder(name, Object.class, Object.class);
    BackgroundRefresh refresh =
        settings.flag(name, "refresh-in-background", false) ? new BackgroundRefresh(workers) : null;
    return new SpringCache(
        this, refresh == null ? builder.build() : builder.build(refresh), strict, refresh);
  }

  @SuppressWarnings("unchecked") // The codecs refuse keys and values of other types.
  private <K, V> TieredCache<Object, Object> build(TieredCacheCustomizer<K, V> customizer) {
    return (TieredCache<Object, Object>)
        customizer
            .build()
            .apply(builder(customizer.name(), customizer.keyType(), customizer.valueType()));
  }

  /** No circuit breaker: a method's exceptions are often answers, such as "not found". */
  private <K, V> CacheBuilder<K, V> builder(String name, Class<K> keyType, Class<V> valueType) {
    return settings.configure(
        springProperties
            .applyTo(manager.cache(name, keyType, valueType))
            .circuitBreaker(0, Duration.ZERO)
            .loadTimeout(LOAD_TIMEOUT)
            .maximumConcurrentLoads(CONCURRENT_LOADS));
  }

  @Override
  public void close() {
    workers.close();
  }
}
