package io.tieredcache.kafka;

import static com.google.common.base.Preconditions.checkArgument;
import static org.apache.kafka.clients.CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG;

import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;

/** Finds mistakes in the user's client properties without a network, and quotes no secret. */
final class PropertyCheck {
  private static final List<ConfigDef> DEFINITIONS =
      List.of(
          AdminClientConfig.configDef(), ProducerConfig.configDef(), ConsumerConfig.configDef());

  private PropertyCheck() {}

  /** Returns the values that a client would use, with Kafka's defaults and types. */
  static Map<String, Object> parse(Map<String, Object> properties) {
    checkArgument(
        properties.containsKey(BOOTSTRAP_SERVERS_CONFIG),
        "Kafka property bootstrap.servers is missing");
    Map<String, Object> resolved = askConfigProviders(properties);
    resolved.forEach((name, value) -> checkValue(name, value, !value.equals(properties.get(name))));
    Map<String, Object> parsed = AdminClientConfig.configDef().parse(resolved);
    SecurityCheck.run(parsed);
    return parsed;
  }

  private static Map<String, Object> askConfigProviders(Map<String, Object> properties) {
    try {
      return new AbstractConfig(new ConfigDef(), properties, false).originals();
    } catch (RuntimeException e) {
      throw new IllegalArgumentException(
          "Kafka property config.providers names a provider that failed: " + e.getMessage(), e);
    }
  }

  /** Names that Kafka does not define pass, because its plug-ins have properties of their own. */
  @SuppressWarnings("UnusedException") // Kafka quotes the value, and a provided one may be secret
  private static void checkValue(String name, Object value, boolean provided) {
    for (ConfigDef definition : DEFINITIONS) {
      ConfigDef.ConfigKey key = definition.configKeys().get(name);
      if (key == null) {
        continue;
      }
      checkArgument(
          key.type != ConfigDef.Type.PASSWORD || value instanceof String,
          "Kafka property %s must be a string",
          name);
      try {
        Object parsed = ConfigDef.parseType(name, value, key.type);
        if (key.validator != null) {
          key.validator.ensureValid(name, parsed);
        }
      } catch (ConfigException e) {
        String problem = "Kafka property " + name + " is invalid";
        throw provided
            ? new IllegalArgumentException(problem + ", as its config provider gives it")
            : new IllegalArgumentException(problem + ": " + e.getMessage(), e);
      }
    }
  }
}
