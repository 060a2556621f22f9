package io.tieredcache.spring;

import com.google.common.base.Suppliers;
import java.util.function.Supplier;
import org.aopalliance.aop.Advice;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.AbstractBeanFactoryPointcutAdvisor;
import org.springframework.aop.support.AbstractGenericPointcutAdvisor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.interceptor.BeanFactoryCacheOperationSourceAdvisor;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.util.ClassUtils;

/**
 * Hooks into Spring's caching, which reads a cache and later puts into it without saying that the
 * two belong together. There are two hooks, and Spring's own beans stay in place:
 *
 * <ul>
 *   <li>{@link FencedOperations} gives each annotation of each call a {@link CacheView} of its own,
 *       which remembers when the call began. That works in every mode, and is enough to be safe.
 *   <li>{@link FencingInterceptor} runs around Spring's interceptor, where there is a proxy. It
 *       adds what needs the call's result: its exception, and its subscriber's transaction.
 * </ul>
 */
final class AnnotationFencing implements BeanPostProcessor {
  private static final boolean HAS_JSR_107 =
      isPresent("javax.cache.annotation.CacheResult")
          && isPresent("org.springframework.cache.jcache.interceptor.JCacheInterceptor");

  private final ConfigurableListableBeanFactory beans;
  private final Supplier<Snapshots> snapshots;
  private final MethodTable<CachedMethod> methods = CachedMethod.table(CachedMethod::unwrapping);

  private AnnotationFencing(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
    this.snapshots = Suppliers.memoize(() -> beans.getBean(Snapshots.class));
  }

  private static boolean isPresent(String className) {
    return ClassUtils.isPresent(className, AnnotationFencing.class.getClassLoader());
  }

  /**
   * Spring's caching beans may be made while post-processor beans still are, so this is not one.
   */
  static void install(ConfigurableListableBeanFactory beans) {
    AnnotationFencing fencing = new AnnotationFencing(beans);
    beans.addBeanPostProcessor(fencing);
    if (HAS_JSR_107) {
      Jsr107Fencing.install(beans, fencing.snapshots);
    }
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof CacheAspectSupport aspect) {
      FencedOperations.install(aspect, beans, methods, snapshots);
    } else if (bean instanceof AbstractBeanFactoryPointcutAdvisor advisor) {
      surround(advisor);
    } else if (bean instanceof AbstractGenericPointcutAdvisor advisor
        && advisor.getAdvice() instanceof CacheInterceptor interceptor) {
      advisor.setAdvice(around(() -> interceptor));
    } else if (bean instanceof Advised proxy) {
      // A CacheProxyFactoryBean keeps its interceptor to itself.
      for (Advisor advisor : proxy.getAdvisors()) {
        if (advisor.getAdvice() instanceof CacheAspectSupport aspect) {
          FencedOperations.install(aspect, beans, methods, snapshots);
        }
      }
    }
    return bean;
  }

  /** An advice that is given by name must not be made this early. */
  private void surround(AbstractBeanFactoryPointcutAdvisor advisor) {
    String name = advisor.getAdviceBeanName();
    if (name == null) {
      if (advisor instanceof BeanFactoryCacheOperationSourceAdvisor
          && advisor.getAdvice() instanceof CacheInterceptor interceptor) {
        advisor.setAdvice(around(() -> interceptor));
      }
    } else if (beans.containsBean(name) && beans.isTypeMatch(name, CacheInterceptor.class)) {
      Supplier<CacheInterceptor> interceptor =
          Suppliers.memoize(() -> beans.getBean(name, CacheInterceptor.class));
      advisor.setAdvice(around(interceptor));
    }
  }

  private Advice around(Supplier<CacheInterceptor> interceptor) {
    return new FencingInterceptor<>(interceptor, methods, snapshots);
  }
}
