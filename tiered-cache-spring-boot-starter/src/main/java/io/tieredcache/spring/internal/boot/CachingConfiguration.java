package io.tieredcache.spring.internal.boot;

import static java.util.Objects.requireNonNull;

import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.spring.TieredCacheCustomizer;
import io.tieredcache.spring.internal.cache.SpringCache;
import io.tieredcache.spring.internal.cache.WorkerPool;
import io.tieredcache.spring.internal.compat.AnnotationHook;
import io.tieredcache.spring.internal.manager.CacheNames;
import io.tieredcache.spring.internal.manager.ClearOnlyCacheManager;
import io.tieredcache.spring.internal.manager.SpringCacheFactory;
import io.tieredcache.spring.internal.manager.SpringCacheManager;
import io.tieredcache.spring.internal.settings.ApplicationSettings;
import io.tieredcache.spring.internal.settings.IgnoredSettings;
import io.tieredcache.spring.internal.settings.SpringCacheProperties;
import io.tieredcache.spring.internal.transaction.RequestFilter;
import io.tieredcache.spring.internal.transaction.TransactionFences;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.SimpleCacheErrorHandler;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;
import org.springframework.core.env.Environment;
import org.springframework.core.task.TaskDecorator;
import org.springframework.transaction.TransactionManager;

/** Serves Spring's caches and annotations, unless the application has chosen another provider. */
@Configuration(proxyBeanMethods = false)
@Conditional(Activation.NoOtherProvider.class)
class CachingConfiguration {
  @Bean
  static BeanFactoryPostProcessor tieredCacheInstaller() {
    return beans -> {
      AnnotationHook.install(beans);
      // Applications refer to the manager that Boot made by this name.
      if (!beans.containsBean("cacheManager")) {
        beans.registerAlias(SpringCacheManager.BEAN, "cacheManager");
      }
    };
  }

  @Bean
  static ShutdownOrder tieredCacheShutdownOrder(ConfigurableListableBeanFactory beans) {
    return new ShutdownOrder(beans);
  }

  @Bean
  WorkerPool tieredCacheWorkers(ConfigurableListableBeanFactory beans) {
    return new WorkerPool(beans.getBeanClassLoader(), beans.getBeanProvider(TaskDecorator.class));
  }

  @Bean
  TransactionFences tieredCacheFences(
      TieredCacheManager manager, WorkerPool workers, BeanFactory beans) {
    return new TransactionFences(
        ManagerAccess.of(manager),
        beans.getBeanProvider(TransactionManager.class),
        workers::forOneTask,
        (store, change, failure) -> {
          CacheAspectSupport aspect = beans.getBeanProvider(CacheAspectSupport.class).getIfUnique();
          Cache cache =
              beans
                  .getBean(SpringCacheManager.BEAN, CacheManager.class)
                  .getCache(store.tiered.name());
          SpringCache.report(
              requireNonNull(cache),
              change,
              failure,
              aspect != null ? aspect.getErrorHandler() : new SimpleCacheErrorHandler());
        });
  }

  @Bean
  CacheNames tieredCacheNames(
      TieredCacheManager manager,
      WorkerPool workers,
      Environment environment,
      ConfigurableListableBeanFactory beans) {
    return new CacheNames(
        manager, SpringCacheProperties.of(environment).cacheNames(), workers, beans);
  }

  @Bean(SpringCacheManager.BEAN)
  @Fallback
  SpringCacheManager tieredCaches(
      TieredCacheManager manager,
      ApplicationSettings application,
      TransactionFences fences,
      WorkerPool workers,
      CacheNames names,
      ObjectProvider<TieredCacheCustomizer<?, ?>> customizers,
      Environment environment,
      ConfigurableListableBeanFactory beans) {
    new IgnoredSettings(application, environment, beans).warnOfCaches();
    var factory =
        new SpringCacheFactory(
            manager, application.settings, SpringCacheProperties.of(environment), fences, workers);
    return new SpringCacheManager(factory, names, new ClearOnlyCacheManager(manager), customizers);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnMissingBean(CacheAspectSupport.class)
  @Conditional(Activation.ByName.class)
  @EnableCaching
  static class Annotations {}

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
  static class Requests {
    @Bean
    RequestFilter tieredCacheRequestFilter(TransactionFences fences) {
      return new RequestFilter(fences);
    }
  }
}
