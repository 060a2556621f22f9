package io.tieredcache.config;

import io.tieredcache.CacheBuilder;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Shows what settings tell a cache's builder. */
final class Recorder {
  private Recorder() {}

  /** Returns the arguments that each method of the builder got. */
  static Map<String, List<Object>> calls(Settings settings, String cache) {
    Map<String, List<Object>> calls = new HashMap<>();
    Object builder =
        Proxy.newProxyInstance(
            Recorder.class.getClassLoader(),
            new Class<?>[] {CacheBuilder.class},
            (proxy, method, arguments) -> {
              if (method.getName().equals("name")) {
                return cache;
              }
              List<Object> given = calls.computeIfAbsent(method.getName(), n -> new ArrayList<>());
              for (Object argument : arguments == null ? new Object[0] : arguments) {
                given.addAll(argument instanceof Object[] many ? List.of(many) : List.of(argument));
              }
              return proxy;
            });
    settings.configure((CacheBuilder<?, ?>) builder);
    return calls;
  }

  /** Reads lines of the form {@code key=value}, with the keys below {@code tieredcache.}. */
  static Settings settings(String... lines) {
    Map<String, String> properties = new HashMap<>();
    for (String line : lines) {
      int equals = line.indexOf('=');
      properties.put("tieredcache." + line.substring(0, equals), line.substring(equals + 1));
    }
    return Settings.of(properties);
  }
}
