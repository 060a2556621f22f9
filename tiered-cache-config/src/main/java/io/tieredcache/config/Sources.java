package io.tieredcache.config;

import com.google.common.base.Ascii;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigParseOptions;
import com.typesafe.config.ConfigResolveOptions;
import com.typesafe.config.ConfigValue;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URL;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Collects settings from their sources, strongest first. */
final class Sources {
  static final String PREFIX = "tieredcache.";

  private static final String ROOT = "tieredcache";
  private static final String VARIABLE_PREFIX = "TIEREDCACHE_";
  private static final Pattern LIST_ITEM = Pattern.compile("(.*)\\.(\\d{1,9})");

  private final List<Setting> settings = new ArrayList<>();

  List<Setting> settings() {
    return List.copyOf(settings);
  }

  /** Adds the flat keys and the environment variables that are ours. */
  Sources addProperties(Map<?, ?> properties, String source) {
    List<Setting> found = new ArrayList<>();
    properties.forEach(
        (anyKey, value) -> {
          if (value == null || !(anyKey instanceof String key)) {
            return;
          }
          if (key.startsWith(PREFIX)) {
            found.add(
                new Setting(unquoted(key.substring(PREFIX.length())), plain(value), source, false));
          } else if (key.startsWith(VARIABLE_PREFIX)) {
            found.add(new Setting(keyOfVariable(key), plain(value), "variable " + key, true));
          }
        });
    return add(found);
  }

  /** Adds the file, if any, and then the application's own. */
  Sources addFiles(@Nullable URI file, ClassLoader loader) {
    ConfigParseOptions options = ConfigParseOptions.defaults().setClassLoader(loader);
    try {
      Config config = ConfigFactory.defaultApplication(options);
      if (file != null) {
        ConfigParseOptions required =
            options
                .setAllowMissing(false)
                .setSyntaxFromFilename(Ascii.toLowerCase(file.toString()));
        config = ConfigFactory.parseURL(locate(file, loader), required).withFallback(config);
      }
      // What other libraries keep in the same file may refer to values that only they have.
      ConfigObject all =
          config
              .withFallback(ConfigFactory.systemProperties().withoutPath(ROOT))
              .resolve(ConfigResolveOptions.defaults().setAllowUnresolved(true))
              .root();
      List<Setting> found = new ArrayList<>();
      // In a properties file, a byte order mark becomes part of the first key.
      for (String root : List.of("\uFEFF" + ROOT, ROOT)) {
        if (all.get(root) != null) {
          flatten(
              "", all.withOnlyKey(root).toConfig().resolve().getObject('"' + root + '"'), found);
        }
      }
      return add(found);
    } catch (ConfigException.UnresolvedSubstitution | ConfigException.IO e) {
      throw new IllegalArgumentException("Cannot read the settings: " + e.getMessage(), e);
    } catch (ConfigException e) {
      throw malformed(e);
    }
  }

  /** The parser quotes the text around a mistake, which may be a password. */
  private static IllegalArgumentException malformed(ConfigException e) {
    return new IllegalArgumentException(
        "The settings are malformed at "
            + (e.origin() == null ? "an unknown place" : e.origin().description())
            + ". Check braces, quotes and that the file is UTF-8; in a .conf file, a value that"
            + " holds a colon needs double quotes");
  }

  private static void flatten(String prefix, ConfigObject block, List<Setting> found) {
    for (Map.Entry<String, ConfigValue> entry : new TreeMap<>(block).entrySet()) {
      String key = prefix + entry.getKey();
      ConfigValue value = entry.getValue();
      if (value instanceof ConfigObject inner) {
        flatten(key + ".", inner, found);
      } else if (value.unwrapped() != null) {
        boolean flat = Ascii.toLowerCase(value.origin().description()).contains(".properties");
        found.add(
            new Setting(
                flat ? unquoted(key) : key, written(value), value.origin().description(), false));
      }
    }
  }

  /** Returns a number as it was written: to the parser, 10.000 is 10. */
  private static Object written(ConfigValue value) {
    return value.unwrapped() instanceof Number
        ? value.atKey("number").getString("number")
        : plain(value.unwrapped());
  }

  /** Flat sources write a list as keys that end in an index. */
  private Sources add(List<Setting> found) {
    Map<String, Map<Integer, Setting>> lists = new LinkedHashMap<>();
    for (Setting setting : found) {
      Matcher item = LIST_ITEM.matcher(setting.key());
      if (item.matches()) {
        lists
            .computeIfAbsent(item.group(1), key -> new TreeMap<>())
            .putIfAbsent(Integer.valueOf(item.group(2)), setting);
      } else {
        addUnlessOverridden(setting);
      }
    }
    lists.forEach(
        (key, items) -> {
          Setting first = items.values().iterator().next();
          List<String> values = items.values().stream().map(Setting::text).toList();
          addUnlessOverridden(new Setting(key, values, first.source(), first.fromEnvironment()));
        });
    return this;
  }

  private void addUnlessOverridden(Setting setting) {
    if (settings.stream().noneMatch(stronger -> stronger.key().equals(setting.key()))) {
      settings.add(setting);
    }
  }

  /** Drops the quotes or brackets that people put around a dotted name. */
  private static String unquoted(String key) {
    return key.replaceAll("\\.?\\[([^\\]]*)]", ".$1").replace("\"", "");
  }

  private static Object plain(Object value) {
    if (value instanceof Collection<?> items) {
      return items.stream().map(Sources::plain).toList();
    }
    return value instanceof Class<?> type ? type.getName() : value.toString();
  }

  private static String keyOfVariable(String variable) {
    String key = Ascii.toLowerCase(variable.substring(VARIABLE_PREFIX.length())).replace('_', '-');
    Optional<String> block =
        Stream.concat(
                Stream.of(Key.KAFKA_PROPERTIES, Key.DEFAULTS, Key.CACHES), Key.SECTIONS.stream())
            .filter(candidate -> key.startsWith(candidate.replace('.', '-')))
            .findFirst();
    if (block.isEmpty()) {
      return key;
    }
    String rest = key.substring(block.get().length());
    return block.get()
        + switch (block.get()) {
          case Key.KAFKA_PROPERTIES -> rest.replace('-', '.');
          case Key.CACHES ->
              Key.of(Key.Scope.CACHE).stream()
                  .map(candidate -> candidate.text)
                  .filter(text -> rest.endsWith("-" + text))
                  .max(Comparator.comparingInt(String::length))
                  .map(text -> rest.substring(0, rest.length() - text.length() - 1) + "." + text)
                  .orElse(rest);
          default -> rest;
        };
  }

  /** Finds a {@code classpath:}, {@code file:} or {@code jar:} URI, or a plain path. */
  static URL locate(URI file, ClassLoader loader) {
    String path = file.getSchemeSpecificPart();
    try {
      return switch (String.valueOf(file.getScheme())) {
        case "classpath" -> {
          URL resource = loader.getResource(path.replaceFirst("^/+", ""));
          if (resource == null) {
            throw new IllegalArgumentException("The settings file " + file + " does not exist");
          }
          yield resource;
        }
        case "null" -> {
          URL resource = loader.getResource(path);
          yield resource != null ? resource : Path.of(path).toUri().toURL();
        }
        case "file" -> file.isOpaque() ? Path.of(path).toUri().toURL() : file.toURL();
        case "jar" -> file.toURL();
        default ->
            throw new IllegalArgumentException(
                "A settings file must be a path or a classpath:, file: or jar: URI, but its scheme"
                    + " is "
                    + file.getScheme());
      };
    } catch (MalformedURLException e) {
      throw new IllegalArgumentException("The settings file " + file + " is no valid URL", e);
    }
  }
}
