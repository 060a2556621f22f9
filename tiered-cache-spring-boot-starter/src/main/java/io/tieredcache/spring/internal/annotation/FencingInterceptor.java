package io.tieredcache.spring.internal.annotation;

import static java.util.Objects.requireNonNull;

import io.tieredcache.spring.internal.cache.CachedMethod;
import io.tieredcache.spring.internal.cache.MethodTable;
import io.tieredcache.spring.internal.transaction.TransactionFences;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.AbstractCacheInvoker;

/**
 * Runs one of Spring's cache interceptors inside a {@link MethodCall}.
 *
 * @param <I> the interceptor for Spring's annotations, or the one for JSR-107's
 */
public record FencingInterceptor<I extends AbstractCacheInvoker & MethodInterceptor>(
    Supplier<I> interceptor, MethodTable methods, Supplier<TransactionFences> fences)
    implements MethodInterceptor {

  @Override
  public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
    I spring = interceptor.get();
    CachedMethod method =
        methods.get(invocation.getMethod(), requireNonNull(invocation.getThis()).getClass());
    return new MethodCall(invocation, method, spring, fences).run(spring);
  }
}
