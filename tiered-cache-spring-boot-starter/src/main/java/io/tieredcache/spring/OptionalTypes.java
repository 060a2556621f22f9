package io.tieredcache.spring;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Looks types up by name, for those that Boot 4 has moved or that an application may not have. */
final class OptionalTypes {
  private OptionalTypes() {}

  static Stream<Class<?>> present(List<String> types, @Nullable ClassLoader loader) {
    return types.stream()
        .filter(type -> ClassUtils.isPresent(type, loader))
        .map(type -> ClassUtils.resolveClassName(type, loader));
  }

  /** Returns the names of the beans of these types, without creating any. */
  static List<String> beanNames(List<String> types, ConfigurableListableBeanFactory beans) {
    return present(types, beans.getBeanClassLoader())
        .flatMap(type -> Stream.of(beans.getBeanNamesForType(type, true, false)))
        .toList();
  }
}
