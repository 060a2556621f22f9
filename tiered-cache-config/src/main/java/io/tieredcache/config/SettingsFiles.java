package io.tieredcache.config;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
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
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Finds and parses settings files. */
final class SettingsFiles {
  private static final String ROOT = "tieredcache";

  /** In a properties file, a byte order mark or a pasted space becomes part of the key. */
  private static final CharMatcher INVISIBLE =
      CharMatcher.whitespace().or(CharMatcher.anyOf("\uFEFF\u200B"));

  private SettingsFiles() {}

  /** Returns the settings of the file, if any, over those of the application's own. */
  static List<Setting> read(@Nullable URI file, ClassLoader loader) {
    ConfigParseOptions options = ConfigParseOptions.defaults().setClassLoader(loader);
    try {
      Config config = withPlainRoot(ConfigFactory.defaultApplication(options));
      if (file != null) {
        ConfigParseOptions required =
            options
                .setAllowMissing(false)
                .setSyntaxFromFilename(Ascii.toLowerCase(file.toString()));
        Config named = withPlainRoot(ConfigFactory.parseURL(locate(file, loader), required));
        if (!named.root().containsKey(ROOT)) {
          Sources.log.warn("The settings file {} has no key below {}", file, ROOT);
        }
        config = named.withFallback(config);
      }
      // What other libraries keep in the same file may refer to values that only they have.
      ConfigObject all =
          config
              .withFallback(ConfigFactory.systemProperties().withoutPath(ROOT))
              .resolve(ConfigResolveOptions.defaults().setAllowUnresolved(true))
              .root();
      List<Setting> found = new ArrayList<>();
      if (all.containsKey(ROOT)) {
        flatten("", all.withOnlyKey(ROOT).toConfig().resolve().getObject(ROOT), found);
      }
      return found;
    } catch (ConfigException.UnresolvedSubstitution | ConfigException.IO e) {
      throw new IllegalArgumentException("Cannot read the settings: " + e.getMessage(), e);
    } catch (ConfigException e) {
      throw malformed(e);
    }
  }

  /** Keeps our keys from being taken, unnoticed, for those of another library. */
  private static Config withPlainRoot(Config file) {
    Config plain = file;
    for (Map.Entry<String, ConfigValue> root : file.root().entrySet()) {
      String name = root.getKey();
      String place = root.getValue().origin().description();
      // Such a character, and then a plain space, turn the rest of a line into a value.
      if (INVISIBLE.matchesAllOf(name) && root.getValue().render().contains(ROOT)) {
        throw new IllegalArgumentException(
            "A setting in %s is indented with a no-break space or a byte order mark; remove it"
                .formatted(place));
      }
      if (name.equals(ROOT) || !Sources.resemblesRoot(name)) {
        continue;
      }
      if (name.indexOf('\0') >= 0) {
        throw new IllegalArgumentException(
            "The settings in %s are UTF-16 or UTF-32; save the file as UTF-8".formatted(place));
      } else if (INVISIBLE.removeFrom(name).equals(ROOT)) {
        plain = plain.withFallback(root.getValue().atKey(ROOT));
      } else {
        Sources.warnOfMisspeltRoot(name, place);
      }
    }
    return plain;
  }

  /** The parser quotes the text around a mistake, which may be a password. */
  private static IllegalArgumentException malformed(ConfigException e) {
    return new IllegalArgumentException(
        "The settings are malformed at "
            + (e.origin() == null ? "an unknown place" : e.origin().description())
            + ". The file must be HOCON, JSON or properties, in UTF-8. Check its braces and quotes; in"
            + " a .conf file, a value that holds a colon needs double quotes");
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
                flat ? Sources.unquoted(key) : key,
                written(value),
                value.origin().description(),
                false));
      }
    }
  }

  /** Returns a number as it was written: to the parser, 10.000 is 10. */
  private static Object written(ConfigValue value) {
    return value.unwrapped() instanceof Number
        ? value.atKey("number").getString("number")
        : Sources.plain(value.unwrapped());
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
