package io.tieredcache.benchmarks.speed;

import io.tieredcache.testkit.KafkaServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.LongDeserializer;
import org.apache.kafka.common.serialization.LongSerializer;

/** Lets a new broker compile its hot paths, which the first row would otherwise pay for. */
final class BrokerWarmUp {
  private static final String TOPIC = "warm-up";

  private BrokerWarmUp() {}

  static void run(KafkaServer broker, Duration time) {
    broker.createTopic(TOPIC, 1);
    Map<String, Object> settings =
        Map.of("bootstrap.servers", broker.bootstrapServers(), "linger.ms", 0);
    try (var producer = new KafkaProducer<>(settings, new LongSerializer(), new LongSerializer());
        var consumer =
            new KafkaConsumer<>(settings, new LongDeserializer(), new LongDeserializer())) {
      TopicPartition partition = new TopicPartition(TOPIC, 0);
      consumer.assign(List.of(partition));
      consumer.seek(partition, 0);
      long deadline = System.nanoTime() + time.toNanos();
      for (long number = 0; System.nanoTime() - deadline < 0; number++) {
        producer.send(new ProducerRecord<>(TOPIC, number));
        consumer.poll(time);
      }
    }
  }
}
