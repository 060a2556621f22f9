package io.tieredcache.spring.internal.boot;

import io.tieredcache.spring.TieredCacheAutoConfiguration;
import io.tieredcache.spring.internal.compat.OptionalType;
import io.tieredcache.spring.internal.compat.TestSlice;
import io.tieredcache.spring.internal.settings.SpringCacheProperties;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Does what must be done even where the starter's auto-configuration does not apply. */
final class StarterInitializer
    implements ApplicationContextInitializer<ConfigurableApplicationContext> {
  private static final Logger log = LoggerFactory.getLogger(StarterInitializer.class);
  private static final String SETTING =
      "spring.jpa.properties.hibernate.cache.region.factory_class";
  private static final String FACTORY = "io.tieredcache.hibernate.TieredRegionFactory";

  static boolean isRegionFactorySelected(Environment environment) {
    String factory = environment.getProperty(SETTING, "").strip();
    return factory.equals("tiered") || factory.equals(FACTORY);
  }

  @Override
  public void initialize(ConfigurableApplicationContext context) {
    Environment environment = context.getEnvironment();
    // Hibernate's own error would not name the module.
    if (isRegionFactorySelected(environment)
        && !ClassUtils.isPresent(FACTORY, context.getClassLoader())) {
      throw new IllegalArgumentException(
          "%s=%s needs io.tieredcache:tiered-cache-hibernate on the class path"
              .formatted(SETTING, environment.getProperty(SETTING)));
    }
    if (SpringCacheProperties.type(environment).equals("redis")
        && OptionalType.SPRING_DATA_REDIS.isPresent(context.getClassLoader())) {
      log.info(
          "spring.cache.type=redis gives Spring's caches to Spring Data Redis, which is on the class"
              + " path. Remove that setting to use Tiered Cache");
    }
    // A slice marks its environment only after this initializer has run.
    BeanDefinitionRegistryPostProcessor importer =
        registry -> {
          if (TestSlice.isActive(context.getEnvironment())) {
            registry.registerBeanDefinition(
                InSlice.class.getName(), new RootBeanDefinition(InSlice.class));
          }
        };
    context.addBeanFactoryPostProcessor(importer);
  }

  /**
   * Without the starter, a slice's Hibernate would read the application's files by itself, reach
   * its Redis, and clear its regions.
   */
  @ImportAutoConfiguration(TieredCacheAutoConfiguration.class)
  @Configuration(proxyBeanMethods = false)
  static class InSlice {}
}
