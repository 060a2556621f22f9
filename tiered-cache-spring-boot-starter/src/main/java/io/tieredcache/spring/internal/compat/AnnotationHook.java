package io.tieredcache.spring.internal.compat;

import com.google.common.base.Suppliers;
import io.tieredcache.spring.internal.annotation.MethodCall;
import io.tieredcache.spring.internal.cache.CachedMethod;
import io.tieredcache.spring.internal.cache.MethodTable;
import io.tieredcache.spring.internal.transaction.TransactionFences;
import java.util.List;
import java.util.function.Supplier;
import org.aopalliance.aop.Advice;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.AbstractBeanFactoryPointcutAdvisor;
import org.springframework.aop.support.AbstractGenericPointcutAdvisor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.interceptor.BeanFactoryCacheOperationSourceAdvisor;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.util.ClassUtils;

/**
 * Hooks into Spring's caching in two places, and leaves Spring's own beans as they are:
 *
 * <ul>
 *   <li>{@link FencedOperationSource} gives each annotation of each call a view of its own, which
 *       remembers when the call began. That works in every mode, and is enough to be safe.
 *   <li>{@link MethodCall.Interceptor} runs around Spring's interceptor, where there is a proxy. It
 *       adds what needs the call's result: its exception, and its subscriber's transaction.
 * </ul>
 */
public final class AnnotationHook implements BeanPostProcessor {
  private final ConfigurableListableBeanFactory beans;
  private final Supplier<TransactionFences> fences;
  private final MethodTable methods = new MethodTable(CachedMethod::unwrapping);

  /**
   * Kept, because a method with another provider's cache may be called after the context has
   * closed.
   */
  private volatile @Nullable TransactionFences known;

  private AnnotationHook(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
    this.fences = () -> known != null ? known : beans.getBean(TransactionFences.class);
  }

  /**
   * Call it before any post-processor bean is made, since one of those may need Spring's caching.
   */
  public static void install(ConfigurableListableBeanFactory beans) {
    List.of(
            new CacheableOperation.Builder(),
            new CachePutOperation.Builder(),
            new CacheEvictOperation.Builder())
        .forEach(FencedOperationSource::checkCanCopy);
    String[] aspects = beans.getBeanNamesForType(CacheAspectSupport.class, false, false);
    AnnotationHook hook = new AnnotationHook(beans);
    beans.addBeanPostProcessor(hook);
    ClassLoader loader = AnnotationHook.class.getClassLoader();
    if (ClassUtils.isPresent("javax.cache.annotation.CacheResult", loader)
        && ClassUtils.isPresent(
            "org.springframework.cache.jcache.interceptor.JCacheInterceptor", loader)) {
      beans.addBeanPostProcessor(new Jsr107Hook(beans, hook.fences));
    }
    // An aspect that exists already has missed the post-processor, and would store old values.
    for (String name : aspects) {
      if (beans.containsSingleton(name)) {
        hook.fence(beans.getBean(name, CacheAspectSupport.class));
      }
    }
  }

  private void fence(CacheAspectSupport aspect) {
    var source = new FencedOperationSource(aspect, beans, methods, fences);
    aspect.setBeanFactory(source.beans);
    aspect.setCacheOperationSource(source);
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof TransactionFences made) {
      known = made;
    } else if (bean instanceof CacheAspectSupport aspect) {
      fence(aspect);
    } else if (bean instanceof AbstractBeanFactoryPointcutAdvisor advisor) {
      surround(advisor);
    } else if (bean instanceof AbstractGenericPointcutAdvisor advisor
        && advisor.getAdvice() instanceof CacheInterceptor interceptor) {
      advisor.setAdvice(around(() -> interceptor));
    } else if (bean instanceof Advised proxy) {
      // A CacheProxyFactoryBean keeps its interceptor to itself.
      for (Advisor advisor : proxy.getAdvisors()) {
        if (advisor.getAdvice() instanceof CacheAspectSupport aspect) {
          fence(aspect);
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
    return new MethodCall.Interceptor<>(interceptor, methods, fences);
  }
}
