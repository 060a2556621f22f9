package io.tieredcache.spring.internal.boot;

import io.tieredcache.spring.internal.annotation.FencingInterceptor;
import io.tieredcache.spring.internal.manager.SpringCacheManager;
import java.util.stream.Stream;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Keeps the caches open for as long as a bean with cached methods lives. Spring sees no dependency
 * there, and would close the caches first, under whatever still runs while the application stops.
 */
final class ShutdownOrder implements BeanPostProcessor {
  private final ConfigurableListableBeanFactory beans;

  ShutdownOrder(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
  }

  /** Having no order, this runs after the post-processor that makes the proxies. */
  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof Advised proxy
        && beans.containsBeanDefinition(name)
        && Stream.of(proxy.getAdvisors())
            .anyMatch(advisor -> advisor.getAdvice() instanceof FencingInterceptor)) {
      beans.registerDependentBean(SpringCacheManager.BEAN, name);
    }
    return bean;
  }
}
