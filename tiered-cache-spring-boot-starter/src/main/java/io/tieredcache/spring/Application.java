package io.tieredcache.spring;

import io.tieredcache.config.Settings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.Environment;
import org.springframework.core.env.PropertySource;

/** What the application already says about itself, so that no setting has to repeat it. */
final class Application {
  private static final Pattern PLAIN_PACKAGE = Pattern.compile("\\w+(\\.\\w+)*");

  private Application() {}

  /** Reads the settings from all property sources, strongest first, placeholders resolved. */
  static Settings settings(ConfigurableEnvironment environment) {
    Map<String, @Nullable String> flat = new LinkedHashMap<>();
    Map<String, PropertySource<?>> owners = new HashMap<>();
    for (PropertySource<?> source : environment.getPropertySources()) {
      if (source instanceof EnumerablePropertySource<?> listed) {
        for (String name : listed.getPropertyNames()) {
          // As elsewhere in Boot, a list comes whole from one source.
          if ((name.startsWith("tieredcache.") || name.startsWith("TIEREDCACHE_"))
              && owners
                  .computeIfAbsent(name.replaceFirst("\\[\\d+]$", ""), list -> source)
                  .equals(source)) {
            flat.put(name, environment.getProperty(name));
          }
        }
      }
    }
    Settings settings = Settings.of(flat);
    var unused = settings.section("spring", Set.of()); // Refuses every key there.
    return settings;
  }

  /** There is no fixed default, under which unrelated applications would share their entries. */
  static String namespace(Settings settings, Environment environment) {
    return settings
        .namespace()
        .or(() -> Optional.ofNullable(environment.getProperty("spring.application.name")))
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "The caches need a namespace: set spring.application.name or tieredcache.namespace"));
  }

  /** Returns the package of the application's main class, and those that it scans. */
  static String[] packages(ConfigurableListableBeanFactory beans) {
    List<String> packages = new ArrayList<>();
    if (AutoConfigurationPackages.has(beans)) {
      packages.addAll(AutoConfigurationPackages.get(beans));
    }
    for (String name : beans.getBeanDefinitionNames()) {
      if (beans.getBeanDefinition(name) instanceof AnnotatedBeanDefinition bean
          && bean.getFactoryMethodMetadata() == null) {
        for (var scan : bean.getMetadata().getAnnotations().stream(ComponentScan.class).toList()) {
          packages.addAll(List.of(scan.getStringArray("basePackages")));
          Stream.of(scan.getClassArray("basePackageClasses"))
              .map(Class::getPackageName)
              .forEach(packages::add);
        }
      }
    }
    return packages.stream().filter(PLAIN_PACKAGE.asMatchPredicate()).toArray(String[]::new);
  }
}
