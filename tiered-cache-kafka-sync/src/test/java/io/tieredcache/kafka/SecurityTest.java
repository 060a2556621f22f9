package io.tieredcache.kafka;

import static io.tieredcache.kafka.Node.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.testkit.KafkaServer;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A channel on a broker with SASL_SSL and ACLs. */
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
