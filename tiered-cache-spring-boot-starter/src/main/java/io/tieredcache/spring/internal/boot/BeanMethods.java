package io.tieredcache.spring.internal.boot;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Visits the methods of the application's beans. */
final class BeanMethods {
  private BeanMethods() {}

  /** Gives the visitor each method, and the class on which it would be called. */
  static void forEach(ConfigurableListableBeanFactory beans, BiConsumer<Method, Class<?>> visitor) {
    Set<Class<?>> seen = new HashSet<>();
    for (String bean : beans.getBeanNamesForType(Object.class, true, false)) {
      try {
        typesOf(beans, bean)
            .filter(seen::add)
            .forEach(type -> methodsOf(type).forEach(method -> visitor.accept(method, type)));
      } catch (BeansException
          | IllegalStateException
          | TypeNotPresentException
          | LinkageError unloadable) {
        LoggerFactory.getLogger(BeanMethods.class)
            .debug("Cannot look for cache annotations in the bean {}", bean, unloadable);
      }
    }
  }

  /**
   * A service's annotations are on its target class, and a repository's on its proxy's interface.
   */
  private static Stream<Class<?>> typesOf(ConfigurableListableBeanFactory beans, String bean) {
    return Stream.of(AutoProxyUtils.determineTargetClass(beans, bean), beans.getType(bean, false))
        .filter(Objects::nonNull)
        .<Class<?>>map(ClassUtils::getUserClass)
        .filter(type -> !type.getName().startsWith("java."));
  }

  /** A proxy class repeats its interfaces' methods without their parameters' names. */
  private static Stream<Method> methodsOf(Class<?> type) {
    return Proxy.isProxyClass(type)
        ? Stream.of(type.getInterfaces()).flatMap(each -> Stream.of(each.getMethods()))
        : Stream.of(
            ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS));
  }
}
