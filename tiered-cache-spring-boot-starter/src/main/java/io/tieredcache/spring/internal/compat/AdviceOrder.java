package io.tieredcache.spring.internal.compat;

import io.tieredcache.spring.internal.annotation.MethodCall;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.function.BiPredicate;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.transaction.interceptor.TransactionInterceptor;

/**
 * Makes a method that is transactional and changes caches do the latter inside its transaction.
 * Spring leaves the order of the two to chance, and a change that comes after the commit cannot be
 * locked before it. A method that reads a cache stays as it is, so that a hit begins no
 * transaction.
 */
public final class AdviceOrder {
  private AdviceOrder() {}

  /** Call it once the proxy has all its advisors. */
  public static void changeInsideTransactions(Advised proxy) {
    List<Advisor> advisors = Arrays.asList(proxy.getAdvisors());
    for (int inner = advisors.size() - 1; inner > 0 && !proxy.isFrozen(); inner--) {
      if (advisors.get(inner) instanceof PointcutAdvisor transactions
          && transactions.getAdvice() instanceof TransactionInterceptor) {
        for (Advisor outer : advisors.subList(0, inner)) {
          if (outer instanceof PointcutAdvisor caching
              && isStatic(caching)
              && isStatic(transactions)
              && caching.getAdvice() instanceof MethodCall.Interceptor<?> interceptor) {
            split(proxy, caching, interceptor, transactions);
          }
        }
        return;
      }
    }
  }

  /** An AspectJ expression may depend on a call's arguments, and so cannot be split by method. */
  private static boolean isStatic(PointcutAdvisor advisor) {
    return !advisor.getPointcut().getMethodMatcher().isRuntime();
  }

  private static void split(
      Advised proxy,
      PointcutAdvisor caching,
      MethodCall.Interceptor<?> interceptor,
      PointcutAdvisor transactions) {
    BiPredicate<Method, Class<?>> cached = matcherOf(caching.getPointcut());
    BiPredicate<Method, Class<?>> moved =
        cached
            .and(matcherOf(transactions.getPointcut()))
            .and((method, type) -> !reads(interceptor.interceptor().get(), method, type));
    proxy.replaceAdvisor(
        caching, new DefaultPointcutAdvisor(pointcutOf(cached.and(moved.negate())), interceptor));
    proxy.addAdvisor(
        proxy.indexOf(transactions) + 1,
        new DefaultPointcutAdvisor(pointcutOf(moved), interceptor.insideTransaction()));
  }

  private static boolean reads(Object aspect, Method method, Class<?> type) {
    if (!(aspect instanceof CacheAspectSupport spring)) {
      return MergedAnnotations.from(
              AopUtils.getMostSpecificMethod(method, type), SearchStrategy.TYPE_HIERARCHY)
          .isPresent("javax.cache.annotation.CacheResult");
    }
    CacheOperationSource source = spring.getCacheOperationSource();
    Collection<CacheOperation> operations =
        source == null ? null : source.getCacheOperations(method, type);
    return operations != null && operations.stream().anyMatch(CacheableOperation.class::isInstance);
  }

  private static BiPredicate<Method, Class<?>> matcherOf(Pointcut pointcut) {
    return (method, type) ->
        pointcut.getClassFilter().matches(type)
            && pointcut.getMethodMatcher().matches(method, type);
  }

  private static Pointcut pointcutOf(BiPredicate<Method, Class<?>> matcher) {
    return new StaticMethodMatcherPointcut() {
      @Override
      public boolean matches(Method method, Class<?> type) {
        return matcher.test(method, type);
      }
    };
  }
}
