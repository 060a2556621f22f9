package io.tieredcache.spring;

import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Names the module that the second-level cache needs, which Hibernate's own error would not. */
final class HibernateModuleCheck
    implements ApplicationContextInitializer<ConfigurableApplicationContext> {
  private static final String SETTING =
      "spring.jpa.properties.hibernate.cache.region.factory_class";
  private static final String FACTORY = "io.tieredcache.hibernate.TieredRegionFactory";

  static boolean isSelected(Environment environment) {
    String factory = environment.getProperty(SETTING, "").strip();
    return factory.equals("tiered") || factory.equals(FACTORY);
  }

  @Override
  public void initialize(ConfigurableApplicationContext context) {
    if (isSelected(context.getEnvironment())
        && !ClassUtils.isPresent(FACTORY, context.getClassLoader())) {
      throw new IllegalArgumentException(
          "%s=%s needs io.tieredcache:tiered-cache-hibernate on the class path"
              .formatted(SETTING, context.getEnvironment().getProperty(SETTING)));
    }
  }
}
