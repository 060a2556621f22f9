package io.tieredcache.spring;

import java.util.List;
import java.util.Set;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.io.support.ResourcePropertySource;

/**
 * Brings the starter into Boot's test slices, such as {@code @DataJpaTest}. Without it, Hibernate
 * would read the application's files by itself, reach its Redis, and clear its regions.
 */
final class TestSlice implements ApplicationContextInitializer<ConfigurableApplicationContext> {
  private static final Set<String> OWN_SOURCES =
      Set.of("test", "Inlined Test Properties", "Dynamic Test Properties");

  @Override
  public void initialize(ConfigurableApplicationContext context) {
    // The test marks its environment only after this initializer has run.
    BeanDefinitionRegistryPostProcessor importer =
        registry -> {
          if (isActive(context.getEnvironment())) {
            registry.registerBeanDefinition(
                Starter.class.getName(), new RootBeanDefinition(Starter.class));
          }
        };
    context.addBeanFactoryPostProcessor(importer);
  }

  /** Every slice turns auto-configuration off, in a property source of this name. */
  static boolean isActive(Environment environment) {
    PropertySource<?> test =
        ((ConfigurableEnvironment) environment).getPropertySources().get("test");
    return test != null
        && "false".equals(test.getProperty(EnableAutoConfiguration.ENABLED_OVERRIDE_PROPERTY));
  }

  /**
   * Returns the sources that the test itself has added. Its files precede the system properties.
   */
  static List<PropertySource<?>> ownSources(ConfigurableEnvironment environment) {
    return environment.getPropertySources().stream()
        .takeWhile(
            source ->
                !source
                    .getName()
                    .equals(StandardEnvironment.SYSTEM_PROPERTIES_PROPERTY_SOURCE_NAME))
        .filter(
            source ->
                OWN_SOURCES.contains(source.getName()) || source instanceof ResourcePropertySource)
        .toList();
  }

  @Configuration(proxyBeanMethods = false)
  @ImportAutoConfiguration(TieredCacheAutoConfiguration.class)
  static class Starter {}
}
