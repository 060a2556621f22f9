package io.tieredcache.spring.internal.boot;

import io.tieredcache.TieredCacheManager;
import io.tieredcache.spring.internal.annotation.MethodCall;
import io.tieredcache.spring.internal.cache.WorkerPool;
import io.tieredcache.spring.internal.compat.AdviceOrder;
import io.tieredcache.spring.internal.compat.AnnotationHook;
import io.tieredcache.spring.internal.settings.ApplicationSettings;
import io.tieredcache.spring.internal.settings.IgnoredSettings;
import io.tieredcache.spring.internal.transaction.RequestFilter;
import io.tieredcache.spring.internal.transaction.TagConverter;
import io.tieredcache.spring.internal.transaction.TransactionFences;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;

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

  /**
   * Adjusts the proxies, which are made by now since this has no order. It keeps the caches open
   * for as long as a bean with cached methods lives: Spring sees no dependency there, and would
   * close the caches first.
   */
  @Bean
  static BeanPostProcessor tieredCacheProxies(ConfigurableListableBeanFactory beans) {
    return new BeanPostProcessor() {
      @Override
      public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof Advised proxy
            && beans.containsBeanDefinition(name)
            && Stream.of(proxy.getAdvisors())
                .anyMatch(advisor -> advisor.getAdvice() instanceof MethodCall.Interceptor)) {
          beans.registerDependentBean(SpringCacheManager.BEAN, name);
        }
        if (bean instanceof Advised proxy) {
          AdviceOrder.changeInsideTransactions(proxy);
        }
        return bean;
      }
    };
  }

  @Bean
  CacheNames tieredCacheNames(
      TieredCacheManager manager,
      ApplicationSettings application,
      WorkerPool workers,
      ConfigurableListableBeanFactory beans) {
    return new CacheNames(manager, application.springCache.cacheNames(), workers, beans);
  }

  @Bean(SpringCacheManager.BEAN)
  @Fallback
  SpringCacheManager tieredCaches(
      TieredCacheManager manager,
      ApplicationSettings application,
      TransactionFences fences,
      WorkerPool workers,
      CacheNames names,
      BeanFactory beans) {
    new IgnoredSettings(application).warnOfCaches();
    return new SpringCacheManager(manager, application, fences, workers, names, beans);
  }

  /** {@code @EvictTags} names this resolver. Nothing else should get it for its type. */
  @Bean(name = TagConverter.RESOLVER, autowireCandidate = false)
  CacheResolver tieredCacheTags(SpringCacheManager caches) {
    return call -> List.of(caches.tagCache());
  }

  @Bean
  TagAnnotationCheck tieredCacheTagCheck(ConfigurableListableBeanFactory beans) {
    return new TagAnnotationCheck(beans);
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
