package io.tieredcache.spring.internal.boot;

import java.lang.reflect.Method;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.util.ReflectionUtils;

/** Finds the caches that the application's annotations name, whether or not they have been used. */
final class AnnotatedCacheNames {
  private final ConfigurableListableBeanFactory beans;
  private final Set<String> managerNames = new HashSet<>();
  private final Set<String> names = new HashSet<>();

  private AnnotatedCacheNames(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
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
    beans.getBeanProvider(CacheOperationSource.class).forEach(found::scanBeans);
    return Set.copyOf(found.names);
  }

  private void scanBeans(CacheOperationSource source) {
    for (String bean : beans.getBeanNamesForType(Object.class, true, false)) {
      // A service's annotations are on its target class, and a repository's on its proxy's
      // interface.
      Stream.of(AutoProxyUtils.determineTargetClass(beans, bean), beans.getType(bean, false))
          .filter(Objects::nonNull)
          .distinct()
          .filter(type -> !type.getName().startsWith("java.") && source.isCandidateClass(type))
          .forEach(type -> scan(source, type));
    }
  }

  private void scan(CacheOperationSource source, Class<?> type) {
    try {
      for (Method method :
          ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS)) {
        Stream.ofNullable(source.getCacheOperations(method, type))
            .flatMap(Collection::stream)
            .filter(this::goesToManager)
            .forEach(operation -> names.addAll(operation.getCacheNames()));
      }
    } catch (IllegalStateException unloadable) {
      LoggerFactory.getLogger(AnnotatedCacheNames.class)
          .debug("Cannot look for caches in {}", type, unloadable);
    }
  }

  private boolean goesToManager(CacheOperation operation) {
    return operation.getCacheResolver().isEmpty()
        && managerNames.contains(operation.getCacheManager());
  }
}
