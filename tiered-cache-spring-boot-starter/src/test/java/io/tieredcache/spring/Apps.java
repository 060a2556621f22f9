package io.tieredcache.spring;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.UUID;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.util.ClassUtils;

/** Small applications, and Boot's types under the names of whichever line is running. */
final class Apps {
  private Apps() {}

  @EnableCaching
  static class Caching {}

  /** Returns an application that has a name of its own, uses the annotations, and sets no Redis. */
  static ApplicationContextRunner caching() {
    return new ApplicationContextRunner()
        .withConfiguration(
            AutoConfigurations.of(
                TieredCacheAutoConfiguration.class,
                SslAutoConfiguration.class,
                bootType(
                    "autoconfigure.cache.CacheAutoConfiguration",
                    "cache.autoconfigure.CacheAutoConfiguration")))
        .withUserConfiguration(Caching.class)
        .withPropertyValues(
            "spring.application.name=app-" + UUID.randomUUID(), "tieredcache.redis-timeout=10s");
  }

  /** Returns such an application with these beans, and its caches in process. */
  static ApplicationContextRunner with(Class<?>... beans) {
    return caching()
        .withPropertyValues("tieredcache.redis=in-process")
        .withUserConfiguration(beans);
  }

  static Class<?> bootType(String inBoot3, String inBoot4) {
    String root = "org.springframework.boot.";
    return ClassUtils.resolveClassName(
        root + (ClassUtils.isPresent(root + inBoot4, null) ? inBoot4 : inBoot3), null);
  }

  static Cache cache(BeanFactory beans, String name) {
    return beans.getBean(CacheManager.class).getCache(name);
  }

  /** Returns an object whose methods answer by their names, or else as the interface does. */
  static <T> T stub(Class<T> type, Map<String, Object> answers) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              if (answers.containsKey(method.getName())) {
                return answers.get(method.getName());
              }
              return method.isDefault()
                  ? InvocationHandler.invokeDefault(proxy, method, arguments)
                  : method.invoke(answers, arguments);
            }));
  }

  /** Declares a stub as a bean. */
  static <T> ApplicationContextRunner withStub(
      ApplicationContextRunner app, Class<T> type, Map<String, Object> answers) {
    return app.withBean("stub", type, () -> stub(type, answers));
  }
}
