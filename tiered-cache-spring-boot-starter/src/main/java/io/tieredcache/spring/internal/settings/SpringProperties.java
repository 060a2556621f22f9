package io.tieredcache.spring.internal.settings;

import com.google.common.base.Ascii;
import io.tieredcache.spring.internal.compat.TestSlice;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.Environment;
import org.springframework.core.env.PropertySource;

/** Some or all of the sources of Spring's environment. */
public final class SpringProperties {
  private final ConfigurableEnvironment environment;
  private final List<PropertySource<?>> sources;

  private SpringProperties(ConfigurableEnvironment environment, List<PropertySource<?>> sources) {
    this.environment = environment;
    this.sources = sources;
  }

  public static SpringProperties all(Environment environment) {
    ConfigurableEnvironment whole = (ConfigurableEnvironment) environment;
    return new SpringProperties(
        whole,
        whole.getPropertySources().stream()
            .filter(
                source ->
                    !ConfigurationPropertySources.isAttachedConfigurationPropertySource(source))
            .toList());
  }

  /** Returns the sources that may name a server. In a test slice, only the test itself may. */
  public static SpringProperties ofServers(Environment environment) {
    ConfigurableEnvironment whole = (ConfigurableEnvironment) environment;
    return TestSlice.isActive(whole)
        ? new SpringProperties(whole, TestSlice.ownSources(whole))
        : all(whole);
  }

  /**
   * Returns the keys, strongest first. As elsewhere in Boot, a list comes whole from one source.
   */
  List<String> names() {
    List<String> names = new ArrayList<>();
    Map<String, PropertySource<?>> owners = new HashMap<>();
    for (PropertySource<?> source : sources) {
      if (source instanceof EnumerablePropertySource<?> listed) {
        for (String name : listed.getPropertyNames()) {
          String list = name.replaceFirst("\\[\\d+]$", "");
          if (owners.computeIfAbsent(list, unused -> source).equals(source)) {
            names.add(name);
          }
        }
      }
    }
    return names;
  }

  /** Returns the keys that begin with a prefix, in any spelling that Boot would bind. */
  List<String> namesBelow(String prefix) {
    String wanted = lettersOf(prefix);
    return names().stream().filter(name -> lettersOf(name).startsWith(wanted)).toList();
  }

  /** Returns a value as it was written, so that a placeholder cannot fail. */
  public Optional<Object> unresolved(String key) {
    return sources.stream()
        .flatMap(source -> Stream.ofNullable(source.getProperty(key)))
        .findFirst();
  }

  /** Reduces a key to what all its spellings share. */
  static String lettersOf(String key) {
    return Ascii.toLowerCase(key).replaceAll("[^a-z]", "");
  }

  Binder binder() {
    return new Binder(
        ConfigurationPropertySources.from(sources),
        new PropertySourcesPlaceholdersResolver(environment));
  }
}
