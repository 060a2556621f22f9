package io.tieredcache.spring.internal.settings;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Strings;
import io.tieredcache.spring.internal.compat.ConnectionBean;
import io.tieredcache.spring.internal.compat.OptionalType;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.core.io.Resource;

/**
 * The client properties with which Spring's own producer would reach Kafka. Those that concern the
 * application's records, such as its serializers, are left out.
 */
public final class KafkaConnection {
  static final String SERVERS = "bootstrap.servers";

  private static final List<String> PLAIN_KEYS =
      List.of(
          "security.protocol",
          "ssl.protocol",
          "ssl.key-password",
          "ssl.key-store-certificate-chain",
          "ssl.key-store-key",
          "ssl.key-store-password",
          "ssl.key-store-type",
          "ssl.trust-store-certificates",
          "ssl.trust-store-password",
          "ssl.trust-store-type");

  private final Binder binder;
  private final ConfigurableListableBeanFactory beans;
  private final Map<String, Object> client = new HashMap<>(Map.of(SERVERS, "localhost:9092"));

  private KafkaConnection(Binder binder, ConfigurableListableBeanFactory beans) {
    this.binder = binder;
    this.beans = beans;
  }

  public static Map<String, Object> of(
      SpringProperties properties, ConfigurableListableBeanFactory beans) {
    KafkaConnection connection = new KafkaConnection(properties.binder(), beans);
    connection.readJaas();
    connection.read("spring.kafka.");
    connection.read("spring.kafka.producer.");
    ConnectionBean.find(beans, OptionalType.KAFKA_DETAILS)
        .flatMap(details -> details.part("producer"))
        .ifPresent(connection::read);
    return connection.client;
  }

  private void read(String prefix) {
    binder
        .bind(prefix + "bootstrap-servers", Bindable.listOf(String.class))
        .ifBound(servers -> client.put(SERVERS, servers));
    for (String key : PLAIN_KEYS) {
      text(prefix + key).ifPresent(value -> client.put(kafkasName(key), value));
    }
    for (String key : List.of("ssl.key-store-location", "ssl.trust-store-location")) {
      text(prefix + key).ifPresent(value -> client.put(kafkasName(key), pathOf(prefix + key)));
    }
    text(prefix + "ssl.bundle")
        .ifPresent(name -> useBundle(beans.getBean(SslBundles.class).getBundle(name)));
    client.putAll(map(prefix + "properties"));
  }

  private void read(ConnectionBean producer) {
    client.put(SERVERS, requireNonNull(producer.get("bootstrapServers", List.class)));
    Optional.ofNullable(producer.get("securityProtocol", String.class))
        .ifPresent(protocol -> client.put("security.protocol", protocol));
    Optional.ofNullable(producer.get("sslBundle", SslBundle.class)).ifPresent(this::useBundle);
  }

  /** Boot installs this login for the whole JVM, but perhaps only after the bus has started. */
  private void readJaas() {
    if (binder.bind("spring.kafka.jaas.enabled", Boolean.class).orElse(false)) {
      StringBuilder login =
          new StringBuilder(
                  text("spring.kafka.jaas.login-module")
                      .orElse("com.sun.security.auth.module.Krb5LoginModule"))
              .append(' ')
              .append(text("spring.kafka.jaas.control-flag").orElse("required"));
      map("spring.kafka.jaas.options")
          .forEach(
              (name, value) ->
                  login.append(
                      " %s=\"%s\"".formatted(name, value.replaceAll("[\"\\\\]", "\\\\$0"))));
      client.put("sasl.jaas.config", login + ";");
    }
  }

  private void useBundle(SslBundle bundle) {
    client.put(SslBundle.class.getName(), bundle);
    client.put(
        "ssl.engine.factory.class",
        OptionalType.KAFKA_SSL_ENGINE_FACTORY
            .classes(beans.getBeanClassLoader())
            .findFirst()
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "spring.kafka.ssl.bundle needs org.springframework.boot:spring-boot-kafka"
                            + " on the class path")));
  }

  private static String kafkasName(String key) {
    return key.replace("-store", "store").replace('-', '.');
  }

  private String pathOf(String key) {
    try {
      return binder.bind(key, Resource.class).get().getFile().getAbsolutePath();
    } catch (IOException e) {
      throw new IllegalArgumentException(key + " must name a file: " + e.getMessage(), e);
    }
  }

  private Optional<String> text(String key) {
    return Optional.ofNullable(Strings.emptyToNull(binder.bind(key, String.class).orElse("")));
  }

  private Map<String, String> map(String key) {
    return binder.bind(key, Bindable.mapOf(String.class, String.class)).orElse(Map.of());
  }
}
