package io.tieredcache.kafka;

import static io.tieredcache.kafka.Node.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.spi.Finding;
import io.tieredcache.testkit.KafkaServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ConfigEntry.ConfigSource;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.provider.DirectoryConfigProvider;
import org.apache.kafka.common.errors.ClusterAuthorizationException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A channel on a broker with SASL_SSL and ACLs, which refuses what managed brokers refuse. */
class SecurityTest {
  private static final String PASSWORD = "correct-horse";
  private static KafkaServer kafka;

  private final LogTap log = new LogTap();
  private final String namespace = Node.newNamespace();
  private final String topic = KafkaBus.defaultTopic(namespace);

  @BeforeAll
  static void startBroker() {
    kafka =
        KafkaServer.builder()
            .user("shop", PASSWORD)
            .property("auto.create.topics.enable", "true")
            .refuseIdempotence()
            .refuseTopicSettings("segment.bytes", "retention.bytes")
            .start();
  }

  @AfterAll
  static void stopBroker() {
    kafka.close();
  }

  @Test
  void readAndWriteAreEnoughOnceTheTopicExists() {
    kafka.allow("shop", topic, "READ", "WRITE");
    try (Node node = new Node(Node.patientBus(kafka.clientProperties("shop")), namespace)) {
      eventually()
          .until(() -> log.linesWith(topic + " is missing and could not be created").count() == 1);

      kafka.createTopic(topic, 2);
      node.started().publish("a");

      assertThat(node.keysAfterCatchUp()).containsExactly("a");
    }
  }

  @Test
  void createsTheTopicWithTheSettingsThatTheBrokerAllows() throws Exception {
    kafka.allow("shop", topic, "READ", "WRITE", "CREATE", "DESCRIBE_CONFIGS");
    try (Node node = new Node(Node.patientBus(kafka.clientProperties("shop")), namespace);
        Admin admin = Admin.create(Map.<String, Object>copyOf(kafka.clientProperties("shop")))) {
      node.started().publish("a");
      assertThat(node.keysAfterCatchUp()).containsExactly("a");

      ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
      assertThat(admin.describeConfigs(List.of(resource)).all().get().get(resource).entries())
          .filteredOn(setting -> setting.source() == ConfigSource.DYNAMIC_TOPIC_CONFIG)
          .extracting(ConfigEntry::name)
          .containsExactlyInAnyOrder("cleanup.policy", "retention.ms", "message.timestamp.type");
    }
  }

  @Test
  void aCheckNamesEachMissingPermission() {
    KafkaBus bus = Node.patientBus(kafka.clientProperties("shop"));
    assertThat(bus.check(namespace))
        .extracting(Finding::remedy)
        .containsExactly("Allow Read and Write on the topic " + topic + ".");

    kafka.allow("shop", topic, "READ");
    eventually()
        .untilAsserted(() -> assertThat(bus.check(namespace).toString()).contains("allow Create"));

    kafka.createTopic(topic, 1);
    eventually()
        .untilAsserted(
            () ->
                assertThat(bus.check(namespace).toString())
                    .contains("Allow Write on", "DescribeConfigs")
                    .doesNotContain(PASSWORD));
  }

  @Test
  void writesWhereAnIdempotentProducerIsRefused() {
    kafka.createTopic(topic, 1);
    kafka.allow("shop", topic, "READ", "WRITE");
    Map<String, Object> properties = Map.copyOf(kafka.clientProperties("shop"));
    try (var idempotent =
            new KafkaProducer<>(properties, new StringSerializer(), new StringSerializer());
        Node node = new Node(Node.patientBus(properties), namespace)) {
      assertThatThrownBy(() -> idempotent.send(new ProducerRecord<>(topic, "{}")).get())
          .hasRootCauseInstanceOf(ClusterAuthorizationException.class);

      node.started().publish("a", "b");

      assertThat(node.keysAfterCatchUp()).containsExactly("a", "b");
    }
  }

  @Test
  void takesItsServersAndLoginFromAConfigProvider(@TempDir Path secrets) throws IOException {
    Map<String, String> properties = new HashMap<>(kafka.clientProperties("shop"));
    properties.put("config.providers", "mounted");
    properties.put("config.providers.mounted.class", DirectoryConfigProvider.class.getName());
    for (String name : List.of("bootstrap.servers", "security.protocol", "sasl.jaas.config")) {
      String value = properties.put(name, "${mounted:" + secrets + ":" + name + "}");
      Files.writeString(secrets.resolve(name), value);
    }
    kafka.createTopic(topic, 1);
    kafka.allow("shop", topic, "READ", "WRITE");

    try (Node node = new Node(Node.patientBus(properties), namespace)) {
      node.started().publish("a");
      assertThat(node.keysAfterCatchUp()).containsExactly("a");
    }
  }

  @Test
  void recoversWhenReadingIsPermitted() {
    kafka.createTopic(topic, 1);
    kafka.allow("shop", topic, "WRITE");
    try (Node node = new Node(Node.patientBus(kafka.clientProperties("shop")), namespace)) {
      node.started().publishUntilItWorks("a");
      eventually().until(() -> log.linesWith("Cannot read Kafka topic " + topic).count() == 1);
      assertThat(node.keys()).isEmpty();

      kafka.allow("shop", topic, "READ");

      node.awaitKey("a");
    }
  }

  @Test
  void aWrongPasswordIsNamedAsTheCauseButNotShown() {
    Map<String, String> properties = new HashMap<>(kafka.clientProperties("shop"));
    properties.compute("sasl.jaas.config", (name, login) -> login.replace(PASSWORD, "wrong-horse"));
    try (Node node = new Node(KafkaBus.create(properties), namespace)) {
      eventually()
          .untilAsserted(
              () ->
                  assertThat(
                          node.channel
                              .replay(null, Node.HOUR)
                              .handle((outcome, error) -> error)
                              .get())
                      .hasStackTraceContaining("SaslAuthenticationException"));
    }
    assertThat(log.linesWith("-horse")).isEmpty();
  }
}
