package io.tieredcache.config;

import com.google.common.base.Throwables;
import com.google.common.io.Resources;
import io.tieredcache.ManagerBuilder;
import io.tieredcache.kafka.KafkaBus;
import io.tieredcache.spi.Bus;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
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
    byte[] yaml = contentOf(redis, loader);
    try {
      return Config.fromYAML(new ByteArrayInputStream(yaml));
    } catch (Exception e) { // Redisson 3 throws an IOException.
      String place =
          Throwables.getCausalChain(e).stream()
              .filter(MarkedYAMLException.class::isInstance)
              .flatMap(cause -> Stream.ofNullable(((MarkedYAMLException) cause).getProblemMark()))
              .map(mark -> " at line " + (mark.getLine() + 1))
              .findFirst()
              .orElse("");
      throw redis.problem("names " + redis.text() + ", which is not a valid Redisson file" + place);
    }
  }

  private static byte[] contentOf(Setting file, ClassLoader loader) {
    try {
      return Resources.toByteArray(
          file.checkedBy(() -> SettingsFiles.locate(uri(file.text()), loader)));
    } catch (IOException e) {
      throw file.problem("names " + file.text() + ", which cannot be read: " + e.getMessage());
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
    return withKafkaModule(servers, () -> Kafka.bus(servers, topic, properties));
  }

  static <T> T withKafkaModule(Setting needy, Supplier<T> use) {
    try {
      return use.get();
    } catch (NoClassDefFoundError e) {
      throw (IllegalArgumentException)
          needy
              .problem("needs io.tieredcache:tiered-cache-kafka-sync on the class path")
              .initCause(e);
    }
  }

  static Map<String, Object> kafkaClient(Setting servers, Map<String, Setting> properties) {
    Map<String, Object> client = new HashMap<>();
    properties.forEach(
        (name, setting) ->
            client.put(
                name,
                setting.value() instanceof List
                    ? String.join(",", setting.list())
                    : setting.value()));
    client.put("bootstrap.servers", String.join(",", servers.list()));
    return client;
  }

  /** Keeps the optional module from being loaded until it is needed. */
  private static final class Kafka {
    static Bus bus(Setting servers, Optional<Setting> topic, Map<String, Setting> properties) {
      KafkaBus bus = servers.checkedBy(() -> KafkaBus.create(kafkaClient(servers, properties)));
      return topic.map(name -> name.checkedBy(() -> bus.topic(name.text()))).orElse(bus);
    }
  }
}
