package io.tieredcache.spring.internal.compat;

import static java.util.Objects.requireNonNullElse;

import io.tieredcache.spring.internal.annotation.AnnotationCall;
import io.tieredcache.spring.internal.annotation.MethodCall;
import io.tieredcache.spring.internal.cache.CachedMethod;
import io.tieredcache.spring.internal.cache.MethodTable;
import io.tieredcache.spring.internal.transaction.Snapshot;
import io.tieredcache.spring.internal.transaction.TransactionFences;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import javax.cache.annotation.CacheMethodDetails;
import javax.cache.annotation.CacheResult;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.jcache.interceptor.BeanFactoryJCacheOperationSourceAdvisor;
import org.springframework.cache.jcache.interceptor.DefaultJCacheOperationSource;
import org.springframework.cache.jcache.interceptor.JCacheAspectSupport;
import org.springframework.cache.jcache.interceptor.JCacheInterceptor;
import org.springframework.cache.jcache.interceptor.JCacheOperation;
import org.springframework.cache.jcache.interceptor.JCacheOperationSource;

/** Does for JSR-107's annotations what {@link AnnotationHook} does for Spring's own. */
final class Jsr107Hook implements BeanPostProcessor {
  private final ConfigurableListableBeanFactory beans;
  private final Supplier<TransactionFences> fences;
  private final MethodTable results = new MethodTable(CachedMethod::verbatim);
  private final MethodTable exceptions = new MethodTable(CachedMethod::thrownBy);

  /**
   * When this thread's changing methods began, by their operations. A method that throws leaves its
   * start for the next call, and one that calls itself loses it. Both only turn a put into an
   * eviction.
   */
  private final ThreadLocal<Map<Object, Snapshot>> starts = ThreadLocal.withInitial(HashMap::new);

  Jsr107Hook(ConfigurableListableBeanFactory beans, Supplier<TransactionFences> fences) {
    this.beans = beans;
    this.fences = fences;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean.getClass() == DefaultJCacheOperationSource.class) {
      return new Operations((DefaultJCacheOperationSource) bean);
    }
    if (bean instanceof DefaultJCacheOperationSource) {
      throw new IllegalStateException(
          "Tiered Cache cannot keep JSR-107's annotations from storing old values through bean \""
              + name
              + "\", a subclass of DefaultJCacheOperationSource. Use a JCacheConfigurer instead");
    }
    if (bean instanceof JCacheAspectSupport aspect) {
      aspect.setCacheOperationSource(notingStarts(aspect.getCacheOperationSource()));
    }
    if (bean instanceof BeanFactoryJCacheOperationSourceAdvisor advisor
        && advisor.getAdvice() instanceof JCacheInterceptor interceptor) {
      advisor.setAdvice(new MethodCall.Interceptor<>(() -> interceptor, results, fences));
    }
    return bean;
  }

  /**
   * Spring resolves the cache of a {@code CacheResult} before the method, but other annotations'
   * after it. All that it does first for those is to ask for the operation.
   */
  private JCacheOperationSource notingStarts(JCacheOperationSource source) {
    return (method, targetClass) -> {
      JCacheOperation<?> operation = source.getCacheOperation(method, targetClass);
      if (operation != null && !(operation.getCacheAnnotation() instanceof CacheResult)) {
        starts.get().putIfAbsent(operation, fences.get().snapshot(null));
      }
      return operation;
    };
  }

  private CacheResolver fenced(CacheResolver resolver, MethodTable methods) {
    return context -> {
      CachedMethod method = methods.get(context.getMethod(), context.getTarget().getClass());
      Object annotation = ((CacheMethodDetails<?>) context.getOperation()).getCacheAnnotation();
      AnnotationCall call;
      if (annotation instanceof CacheResult result && !result.skipGet()) {
        call = AnnotationCall.reading(method, null);
      } else {
        Snapshot start =
            annotation instanceof CacheResult
                ? fences.get().snapshot(null)
                : starts.get().remove(context.getOperation());
        call =
            AnnotationCall.changing(
                method, null, fences.get(), requireNonNullElse(start, Snapshot.UNKNOWN));
      }
      return call.viewsOf(resolver.resolveCaches(context));
    };
  }

  /** Spring's source of operations, with the same settings, which it still looks up lazily. */
  private final class Operations extends DefaultJCacheOperationSource {
    Operations(DefaultJCacheOperationSource original) {
      super(
          original::getCacheManager,
          original::getCacheResolver,
          original::getExceptionCacheResolver,
          original::getKeyGenerator);
      setBeanFactory(beans);
    }

    @Override
    protected CacheResolver getDefaultCacheResolver() {
      return fenced(super.getDefaultCacheResolver(), results);
    }

    @Override
    protected CacheResolver getDefaultExceptionCacheResolver() {
      return fenced(super.getDefaultExceptionCacheResolver(), exceptions);
    }
  }
}
