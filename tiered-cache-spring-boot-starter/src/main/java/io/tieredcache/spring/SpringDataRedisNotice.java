package io.tieredcache.spring;

import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * Tells an application that has kept Spring Data Redis why the starter serves none of its caches.
 */
final class SpringDataRedisNotice
    implements ApplicationContextInitializer<ConfigurableApplicationContext> {
  @Override
  public void initialize(ConfigurableApplicationContext context) {
    if (Activation.cacheType(context.getEnvironment()).equals("redis")
        && Activation.hasSpringDataRedis(context.getClassLoader())) {
      ApplicationSettings.log.info(
          "spring.cache.type=redis gives Spring's caches to Spring Data Redis, which is on the class"
              + " path. Remove that setting to use Tiered Cache");
    }
  }
}
