package io.tieredcache.spring.internal.compat;

import java.util.List;
import java.util.Set;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.io.support.ResourcePropertySource;

/**
 * Recognises Boot's test slices, such as {@code @DataJpaTest}, by the property sources they add.
 */
public final class TestSlice {
  private static final Set<String> OWN_SOURCES =
      Set.of("test", "Inlined Test Properties", "Dynamic Test Properties");

  private TestSlice() {}

  /** Every slice turns auto-configuration off, in a property source of this name. */
  public static boolean isActive(Environment environment) {
    PropertySource<?> test =
        ((ConfigurableEnvironment) environment).getPropertySources().get("test");
    return test != null
        && "false".equals(test.getProperty(EnableAutoConfiguration.ENABLED_OVERRIDE_PROPERTY));
  }

  /**
   * Returns the sources that the test itself has added. Its files precede the system properties.
   */
  public static List<PropertySource<?>> ownSources(ConfigurableEnvironment environment) {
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
}
