package io.tieredcache.spring.internal.boot;

import java.lang.reflect.Method;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;

/** Finds the caches that the application's annotations name, whether or not they have been used. */
final class AnnotatedCacheNames {
  private final Set<String> managerNames = new HashSet<>();
  private final Set<String> names = new HashSet<>();

  private AnnotatedCacheNames(ConfigurableListableBeanFactory beans) {
    managerNames.add(SpringCacheManager.BEAN);
    managerNames.addAll(List.of(beans.getAliases(SpringCacheManager.BEAN)));
    // The starter's manager is a fallback, and so the default only if it is alone.
    if (beans.getBeanNamesForType(CacheManager.class).length == 1) {
      managerNames.add("");
    }
  }

  /** Returns the names that go to the starter's manager. */
  static Set<String> of(ConfigurableListableBeanFactory beans) {
    AnnotatedCacheNames found = new AnnotatedCacheNames(beans);
    for (CacheOperationSource source : beans.getBeanProvider(CacheOperationSource.class)) {
      BeanMethods.forEach(beans, (method, owner) -> found.scan(source, method, owner));
    }
    return Set.copyOf(found.names);
  }

  private void scan(CacheOperationSource source, Method method, Class<?> owner) {
    if (source.isCandidateClass(owner)) {
      Stream.ofNullable(source.getCacheOperations(method, owner))
          .flatMap(Collection::stream)
          .filter(this::goesToManager)
          .forEach(operation -> names.addAll(operation.getCacheNames()));
    }
  }

  private boolean goesToManager(CacheOperation operation) {
    return operation.getCacheResolver().isEmpty()
        && managerNames.contains(operation.getCacheManager());
  }
}
