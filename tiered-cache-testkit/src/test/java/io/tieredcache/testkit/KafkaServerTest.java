package io.tieredcache.testkit;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;

class KafkaServerTest {
  private static final ProducerRecord<String, String> EVENT = new ProducerRecord<>("events", "x");

  @Test
  void theSharedBrokerChangesTopicsAndRefusesFaults() {
    KafkaServer kafka = KafkaServer.shared();
    kafka.createTopic("topic", 2);
    kafka.growTopic("topic", 3);
    assertThat(kafka.partitions("topic")).isEqualTo(3);
    kafka.deleteTopic("topic");
    assertThat(kafka.partitions("topic")).isZero();
    assertThatThrownBy(kafka::kill).hasMessageContaining("shared");
  }

  @Test
  void aSecuredBrokerEnforcesAclsServesThroughALinkAndSurvivesARestart() throws Exception {
    try (KafkaServer kafka =
        KafkaServer.builder().links(1).user("shop", "secret").user("guest", "other").start()) {
      kafka.createTopic("events", 1);
      kafka.allow("shop", "events", "WRITE");
      try (var guest = producer(kafka, "guest", kafka.bootstrapServers())) {
        assertThatThrownBy(() -> guest.send(EVENT).get())
            .hasCauseInstanceOf(TopicAuthorizationException.class);
      }

      try (var shop = producer(kafka, "shop", kafka.link(0).address())) {
        assertThat(shop.send(EVENT).get().offset()).isZero();

        kafka.link(0).freeze();
        var held = shop.send(EVENT);
        assertThatThrownBy(() -> held.get(200, MILLISECONDS)).isInstanceOf(TimeoutException.class);
        kafka.link(0).restore();
        assertThat(held.get().offset()).isEqualTo(1);

        kafka.restart();
        assertThat(shop.send(EVENT).get().offset()).isEqualTo(2);
      }
    }
  }

  private static KafkaProducer<String, String> producer(
      KafkaServer kafka, String user, String address) {
    Map<String, Object> properties = new HashMap<>(kafka.clientProperties(user));
    properties.put("bootstrap.servers", address);
    properties.put("enable.idempotence", "false");
    return new KafkaProducer<>(properties, new StringSerializer(), new StringSerializer());
  }
}
