package io.tieredcache.config;

import io.tieredcache.ManagerBuilder;
import io.tieredcache.kafka.KafkaBus;
import io.tieredcache.spi.Bus;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.redisson.config.Config;
import org.yaml.snakeyaml.error.MarkedYAMLException;

/** Reads the settings of Redis and Kafka. Their values may be passwords, and are never shown. */
final class Servers {
  static final String IN_PROCESS = "in-process";

  private Servers() {}

  static void useRedis(ManagerBuilder builder, Setting redis, ClassLoader loader) {
    String text = redis.text();
    if (text.matches("(?s)(rediss?|valkeys?)://.*")) {
      builder.redis(text);
    } else if (text.matches("[^@]*\\.ya?ml")) {
      builder.redis(redissonFile(redis, loader));
    } else if (!text.equals(IN_PROCESS)) {
      throw redis.problem(
          "must be a URI such as redis://host:6379, a Redisson file ending in .yaml, or "
              + IN_PROCESS);
    }
  }

  @SuppressWarnings("UnusedException") // The YAML parser quotes lines of the file.
  private static Config redissonFile(Setting redis, ClassLoader loader) {
    String name = redis.text();
    URL file = redis.checkedBy(() -> Sources.locate(uri(name), loader));
    try (InputStream yaml = file.openStream()) {
      return Config.fromYAML(yaml);
    } catch (IOException e) {
      throw redis.problem("names " + name + ", which cannot be read: " + e.getMessage());
    } catch (RuntimeException e) {
      String place =
          e instanceof MarkedYAMLException marked && marked.getProblemMark() != null
              ? " at line " + (marked.getProblemMark().getLine() + 1)
              : "";
      throw redis.problem("names " + name + ", which is not a valid Redisson file" + place);
    }
  }

  private static URI uri(String name) {
    try {
      return name.contains(":") ? new URI(name) : new URI(null, null, name, null);
    } catch (URISyntaxException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }

  static Bus kafka(Setting servers, Optional<Setting> topic, Map<String, Setting> properties) {
    try {
      return Kafka.bus(servers, topic, properties);
    } catch (NoClassDefFoundError e) {
      throw (IllegalArgumentException)
          servers
              .problem("needs io.tieredcache:tiered-cache-kafka-sync on the class path")
              .initCause(e);
    }
  }

  /** Keeps the optional module from being loaded until it is needed. */
  private static final class Kafka {
    static Bus bus(Setting servers, Optional<Setting> topic, Map<String, Setting> properties) {
      Map<String, Object> client = new HashMap<>();
      properties.forEach(
          (name, setting) ->
              client.put(
                  name,
                  setting.value() instanceof String text
                      ? text
                      : String.join(",", setting.list())));
      client.put("bootstrap.servers", String.join(",", servers.list()));
      KafkaBus bus = servers.checkedBy(() -> KafkaBus.create(client));
      return topic.map(name -> name.checkedBy(() -> bus.topic(name.text()))).orElse(bus);
    }
  }
}
