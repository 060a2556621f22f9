package io.tieredcache.config;

import com.google.common.base.Ascii;
import io.tieredcache.adapter.Messages;
import java.net.URI;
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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Collects settings from their sources, strongest first. */
final class Sources {
  static final String PREFIX = "tieredcache.";

  static final Logger log = LoggerFactory.getLogger(Settings.class);

  private static final Pattern LIKE_ROOT = Pattern.compile("t[ie]+r+e?d?ca[ch]+e?s?");
  private static final Pattern SEPARATOR = Pattern.compile("[._]");
  private static final Pattern SERVICE_LINK = Pattern.compile("_(SERVICE_HOST|SERVICE_PORT|PORT)");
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
            // Kafka's plug-ins take objects, too.
            boolean isObject =
                key.startsWith(PREFIX + Key.KAFKA_PROPERTIES) && !(value instanceof Collection);
            String name = unquoted(key.substring(PREFIX.length()));
            found.add(new Setting(name, isObject ? value : plain(value), source, false));
          } else if (key.startsWith(VARIABLE_PREFIX)) {
            if (!isServiceLink(key, properties)) {
              found.add(new Setting(keyOfVariable(key), plain(value), "variable " + key, true));
            }
          } else if (resemblesKey(key) && !isServiceLink(key, properties)) {
            warnOfMisspeltRoot(key, source);
          }
        });
    return add(found);
  }

  /**
   * Kubernetes gives each pod variables for every Service, such as one named tieredcache-redis.
   * NAME_SERVICE_HOST is always among them.
   */
  private static boolean isServiceLink(String variable, Map<?, ?> all) {
    return SERVICE_LINK
        .matcher(variable)
        .results()
        .anyMatch(link -> all.containsKey(variable.substring(0, link.start()) + "_SERVICE_HOST"));
  }

  /** Whether a key begins with our root in any spelling, such as tiered-cache or TIERED_CACHE. */
  static boolean resemblesKey(String key) {
    return SEPARATOR
        .matcher(key)
        .results()
        .limit(2)
        .anyMatch(end -> resemblesRoot(key.substring(0, end.start())));
  }

  static boolean resemblesRoot(String name) {
    return LIKE_ROOT.matcher(Ascii.toLowerCase(name).replaceAll("[^a-z]", "")).matches();
  }

  /** Only a warning, since the application may have a key of that name itself. */
  static void warnOfMisspeltRoot(String key, String source) {
    log.warn(
        "{} ({}) is ignored: the cache's keys begin with {}, and its variables with {}",
        Messages.quote(key),
        source,
        PREFIX,
        VARIABLE_PREFIX);
  }

  /** Adds the file, if any, and then the application's own. */
  Sources addFiles(@Nullable URI file, ClassLoader loader) {
    return add(SettingsFiles.read(file, loader));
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
  static String unquoted(String key) {
    return key.replaceAll("\\.?\\[([^\\]]*)]", ".$1").replace("\"", "");
  }

  static Object plain(Object value) {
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
}
