package io.tieredcache.spring;

import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.ClassUtils;

/** Names the module that the second-level cache needs, which Hibernate's own error would not. */
final class HibernateModuleCheck
    implements ApplicationContextInitializer<ConfigurableApplicationContext> {
  private static final String SETTING =
      "spring.jpa.properties.hibernate.cache.region.factory_class";
  private static final String FACTORY = "io.tieredcache.hibernate.TieredRegionFactory";

  @Override
  public void initialize(ConfigurableApplicationContext context) {
    String factory = context.getEnvironment().getProperty(SETTING, "").strip();
    if ((factory.equals("tiered") || factory.equals(FACTORY))
        && !ClassUtils.isPresent(FACTORY, context.getClassLoader())) {
      throw new IllegalArgumentException(
          "%s=%s needs io.tieredcache:tiered-cache-hibernate on the class path"
              .formatted(SETTING, factory));
    }
  }
}
