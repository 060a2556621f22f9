package io.tieredcache.spring.internal.cache;

import com.google.common.reflect.TypeToken;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.BridgeMethodResolver;

/** Describes each method of each class once. */
public final class MethodTable {
  private final BiFunction<Method, TypeToken<?>, CachedMethod> describe;

  /** Every cached call looks here, so there is no composite key to allocate and compare. */
  private final Map<Class<?>, Map<Method, CachedMethod>> classes = new ConcurrentHashMap<>();

  public MethodTable(BiFunction<Method, TypeToken<?>, CachedMethod> describe) {
    this.describe = describe;
  }

  public CachedMethod get(Method method, Class<?> owner) {
    Map<Method, CachedMethod> methods = classes.get(owner);
    CachedMethod known = methods == null ? null : methods.get(method);
    return known != null
        ? known
        : classes
            .computeIfAbsent(owner, first -> new ConcurrentHashMap<>())
            .computeIfAbsent(
                method, first -> describe.apply(mostSpecific(method, owner), TypeToken.of(owner)));
  }

  /** A proxy class, such as a repository's, repeats its methods without their type arguments. */
  private static Method mostSpecific(Method method, Class<?> owner) {
    return Proxy.isProxyClass(owner)
        ? BridgeMethodResolver.findBridgedMethod(method)
        : AopUtils.getMostSpecificMethod(method, owner);
  }
}
