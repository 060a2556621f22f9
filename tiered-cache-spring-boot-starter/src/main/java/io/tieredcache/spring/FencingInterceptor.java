package io.tieredcache.spring;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import java.lang.reflect.Method;
import java.util.Collection;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationInvocationContext;
import org.springframework.cache.interceptor.CacheOperationInvoker;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/** Spring's interceptor, giving each call an {@link Invocation} however its caches are resolved. */
final class FencingInterceptor extends CacheInterceptor {
  private static final long serialVersionUID = 1;
  private static final boolean HAS_REACTOR =
      ClassUtils.isPresent(
          "reactor.core.publisher.Mono", FencingInterceptor.class.getClassLoader());

  private FencingInterceptor(CacheInterceptor original, BeanFactory beans) {
    configure(
        original::getErrorHandler, original::getKeyGenerator, original::getCacheResolver, null);
    setCacheOperationSource(original.getCacheOperationSource());
    setBeanFactory(beans);
  }

  /** The interceptor may be made while post-processor beans still are, so this is not one. */
  static void install(ConfigurableListableBeanFactory beans) {
    beans.addBeanPostProcessor(
        new BeanPostProcessor() {
          @Override
          public Object postProcessBeforeInitialization(Object bean, String name) {
            return bean.getClass() == CacheInterceptor.class
                ? new FencingInterceptor((CacheInterceptor) bean, beans)
                : bean;
          }
        });
  }

  /** AspectJ's aspect or a custom interceptor cannot be replaced, but its default resolver can. */
  static void adapt(CacheAspectSupport aspect) {
    if (!(aspect instanceof FencingInterceptor)) {
      aspect.afterSingletonsInstantiated();
      CacheResolver resolver = requireNonNull(aspect.getCacheResolver());
      aspect.setCacheResolver(
          call -> Invocation.wrap(resolver.resolveCaches(call), call.getOperation(), null));
    }
  }

  @Override
  protected Collection<? extends Cache> getCaches(
      CacheOperationInvocationContext<CacheOperation> call, CacheResolver resolver) {
    ReactiveCall reactive = isReactive(call.getMethod()) ? ReactiveCall.current() : null;
    return Invocation.wrap(super.getCaches(call, resolver), call.getOperation(), reactive);
  }

  /** Inside a thread's transaction, any method must run at once and on that thread. */
  private static boolean isReactive(Method method) {
    return HAS_REACTOR
        && ReactiveCall.suits(method)
        && !TransactionSynchronizationManager.isActualTransactionActive();
  }

  @Override
  protected @Nullable Object execute(
      CacheOperationInvoker invoker, Object target, Method method, Object[] arguments) {
    try (Call call = new Call(invoker)) {
      return isReactive(BridgeMethodResolver.findBridgedMethod(method))
          ? ReactiveCall.execute(call, watched -> super.execute(watched, target, method, arguments))
          : super.execute(call, target, method, arguments);
    }
  }

  @Override
  protected void doPut(Cache cache, Object key, @Nullable Object value) {
    Call.attempt(() -> super.doPut(cache, key, value));
  }

  @Override
  protected void doEvict(Cache cache, Object key, boolean immediate) {
    Call.attempt(() -> super.doEvict(cache, key, immediate));
  }

  @Override
  protected void doClear(Cache cache, boolean immediate) {
    Call.attempt(() -> super.doClear(cache, immediate));
  }

  /** After an asynchronous lookup, nobody else would take Spring's wrapper off. */
  @Override
  protected @Nullable Object invokeOperation(CacheOperationInvoker invoker) {
    try {
      return invoker.invoke();
    } catch (ThrowableWrapper wrapper) {
      Throwables.throwIfUnchecked(wrapper.getOriginal());
      throw wrapper;
    }
  }
}
