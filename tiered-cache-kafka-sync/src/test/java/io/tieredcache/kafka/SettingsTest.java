package io.tieredcache.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchIllegalArgumentException;

import com.google.common.base.Throwables;
import io.tieredcache.spi.Bus;
import io.tieredcache.testkit.KafkaServer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.config.provider.FileConfigProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
  private static final String LOGIN =
      "org.apache.kafka.common.security.plain.PlainLoginModule required";

  @Test
  void documentedSetUp() {
    // docs:start kafka-bus
    Bus bus = KafkaBus.create("localhost:9092");
    Bus onNamedTopic = KafkaBus.create("localhost:9092").topic("cache-events");
    // docs:end
    assertThat(bus).hasToString("KafkaBus[localhost:9092]");
    assertThat(onNamedTopic).hasToString("KafkaBus[localhost:9092, topic cache-events]");
  }

  @Test
  void documentedCredentialsStayOutOfToString() {
    String password = "secret";
    // docs:start kafka-credentials
    String login = "org.apache.kafka.common.security.scram.ScramLoginModule required";
    Bus bus =
        KafkaBus.create(
            Map.of(
                "bootstrap.servers", "localhost:9093",
                "security.protocol", "SASL_SSL",
                "sasl.mechanism", "SCRAM-SHA-512",
                "sasl.jaas.config", login + " username=\"shop\" password=\"" + password + "\";"));
    // docs:end
    assertThat(bus).hasToString("KafkaBus[localhost:9093]");
  }

  @ParameterizedTest
  @CsvSource({
    "bootstrap.servers, localhost, bootstrap.servers",
    "bootstrap.servers, '', bootstrap.servers",
    "bootstrap.servers, localhost:70000, bootstrap.servers",
    "bootstrap.servers, shop:secret@localhost:9092, bootstrap.servers",
    "request.timeout.ms, soon, request.timeout.ms",
    "request.timeout.ms, , request.timeout.ms",
    "compression.type, zip, compression.type",
    "security.protocol, TLS, security.protocol",
    "sasl.jaas.config, " + LOGIN + " password=my secret;, sasl.jaas.config",
    "ssl.truststore.location, no-such-file, ssl.truststore",
    "ssl.keystore.location, no-such-file, ssl.keystore",
    "ssl.keystore.key, secret, ssl.keystore",
  })
  void namesABadPropertyAndNoSecret(String name, String value, String named) {
    Map<String, Object> properties = new HashMap<>();
    properties.put("bootstrap.servers", "localhost:9092");
    properties.put("security.protocol", "SASL_SSL");
    properties.put("sasl.jaas.config", LOGIN + " username=shop password=secret;");
    properties.put(name, value);

    Exception error = catchIllegalArgumentException(() -> KafkaBus.create(properties));

    assertThat(error).hasMessageContaining(named);
    assertThat(Throwables.getStackTraceAsString(error)).doesNotContain("secret");
  }

  @ParameterizedTest
  @CsvSource({"secrets.properties, request.timeout.ms", "no-such-file, config.providers"})
  void namesWhatAConfigProviderGotWrongAndNoSecret(String file, String named, @TempDir Path mount)
      throws IOException {
    Files.writeString(mount.resolve("secrets.properties"), "timeout=correct-horse");
    Map<String, String> properties =
        Map.of(
            "bootstrap.servers",
            "localhost:9092",
            "config.providers",
            "file",
            "config.providers.file.class",
            FileConfigProvider.class.getName(),
            "request.timeout.ms",
            "${file:" + mount.resolve(file) + ":timeout}");

    Exception error = catchIllegalArgumentException(() -> KafkaBus.create(properties));

    assertThat(error).hasMessageContaining(named);
    assertThat(Throwables.getStackTraceAsString(error)).doesNotContain("correct-horse");
  }

  @Test
  void worksWithAClientThatLacksTheClassesOfTheSecurityCheck() throws Exception {
    ClassLoader withoutThem =
        new ClassLoader(getClass().getClassLoader()) {
          @Override
          protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.endsWith(".DefaultSslEngineFactory")) {
              throw new ClassNotFoundException(name);
            }
            if (!name.startsWith(KafkaBus.class.getPackageName())) {
              return super.loadClass(name, resolve);
            }
            try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
              byte[] bytes = Objects.requireNonNull(in).readAllBytes();
              return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
              throw new ClassNotFoundException(name, e);
            }
          }
        };
    Map<String, String> unchecked =
        Map.of(
            "bootstrap.servers", "localhost:9093",
            "security.protocol", "SSL",
            "ssl.truststore.location", "no-such-file");

    Class<?> bus = withoutThem.loadClass(KafkaBus.class.getName());

    assertThat(bus.getMethod("create", Map.class).invoke(null, unchecked))
        .hasToString("KafkaBus[localhost:9093]");
  }

  @Test
  void needsServers() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> KafkaBus.create(Map.of()))
        .withMessageContaining("bootstrap.servers");
  }

  @Test
  void theRequestTimeoutOnlyRaisesTheWait() {
    assertThat(timeoutWith(Map.of())).hasSeconds(3);
    assertThat(timeoutWith(Map.of("request.timeout.ms", "100"))).hasSeconds(3);
    assertThat(timeoutWith(Map.of("request.timeout.ms", "20000"))).hasSeconds(20);
  }

  @Test
  void ignoresWhatAnApplicationSetsForItsOwnRecords() {
    Map<String, String> properties =
        Map.of(
            "bootstrap.servers", KafkaServer.shared().bootstrapServers(),
            "acks", "0",
            "retries", "0",
            "linger.ms", "600000",
            "group.id", "orders",
            "enable.auto.commit", "true",
            "transactional.id", "orders",
            "value.serializer", "com.example.Missing",
            "fetch.min.bytes", "1000000");
    try (Node node = new Node(Node.patientBus(properties), Node.newNamespace())) {
      node.started().publish("a");
      assertThat(node.keysAfterCatchUp()).containsExactly("a");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ".", "..", "a b", "é"})
  void refusesAnIllegalTopic(String topic) {
    KafkaBus bus = KafkaBus.create("localhost:9092");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> bus.topic(topic))
        .withMessageContaining("topic");
  }

  @Test
  void defaultTopicsAreLegalAndDistinct() {
    List<String> namespaces =
        List.of(
            "shop",
            "Shop",
            "a.b",
            "a_b",
            "a-b",
            "a b",
            "..",
            "",
            "商店",
            "店商",
            "x".repeat(511),
            "x".repeat(512));

    assertThat(namespaces.stream().map(KafkaBus::defaultTopic))
        .startsWith("tiered-cache.shop")
        .allMatch(topic -> topic.matches("[a-z0-9.-]{1,249}"))
        .doesNotHaveDuplicates();
  }

  private static Duration timeoutWith(Map<String, String> extra) {
    Map<String, String> properties = new HashMap<>(extra);
    properties.put("bootstrap.servers", "localhost:9092");
    return new ClientSettings(properties).timeout();
  }
}
