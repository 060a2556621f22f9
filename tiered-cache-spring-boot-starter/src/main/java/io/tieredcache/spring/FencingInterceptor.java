package io.tieredcache.spring;

import static java.util.Objects.requireNonNull;

import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.AbstractCacheInvoker;

/**
 * Runs one of Spring's cache interceptors inside a {@link Call}.
 *
 * @param <I> the interceptor for Spring's annotations, or the one for JSR-107's
 */
final class FencingInterceptor<I extends AbstractCacheInvoker & MethodInterceptor>
    implements MethodInterceptor {
  private final Supplier<I> interceptor;
  private final MethodTable<CachedMethod> methods;
  private final Supplier<Snapshots> snapshots;

  FencingInterceptor(
      Supplier<I> interceptor, MethodTable<CachedMethod> methods, Supplier<Snapshots> snapshots) {
    this.interceptor = interceptor;
    this.methods = methods;
    this.snapshots = snapshots;
  }

  @Override
  public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
    I spring = interceptor.get();
    CachedMethod method =
        methods.get(invocation.getMethod(), requireNonNull(invocation.getThis()).getClass());
    return new Call(invocation, method, spring, snapshots).run(spring);
  }
}
