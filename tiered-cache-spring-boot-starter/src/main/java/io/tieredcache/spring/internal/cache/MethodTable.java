package io.tieredcache.spring.internal.cache;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;

/**
 * Holds a value for each method of each class. Every cached call looks here, so there is no
 * composite key to allocate and compare.
 *
 * @param <V> the type of values
 */
public final class MethodTable<V> {
  private final BiFunction<Method, Class<?>, V> create;
  private final Map<Class<?>, Map<Method, V>> classes = new ConcurrentHashMap<>();

  public MethodTable(BiFunction<Method, Class<?>, V> create) {
    this.create = create;
  }

  public V get(Method method, Class<?> owner) {
    Map<Method, V> methods = classes.get(owner);
    V known = methods == null ? null : methods.get(method);
    return known != null
        ? known
        : classes
            .computeIfAbsent(owner, first -> new ConcurrentHashMap<>())
            .computeIfAbsent(method, first -> create.apply(method, owner));
  }
}
