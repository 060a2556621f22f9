package io.tieredcache.benchmarks.speed;

import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.benchmarks.peers.RedissonNode;
import io.tieredcache.benchmarks.peers.Servers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.LongDeserializer;
import org.apache.kafka.common.serialization.LongSerializer;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;

/** The floor under a change's way to another node: one Redis write, then one Kafka record. */
final class BareServers implements AutoCloseable {
  private final String topic = "bare-" + UUID.randomUUID();
  private final String value = Shape.text(Shape.STANDARD.valueBytes());
  private final RedissonClient redis;
  private final Producer<Long, Long> producer;
  private final Consumer<Long, Long> consumer;
  private final Thread receiver = new Thread(this::receive, "bare-consumer");
  private volatile long received = -1;

  BareServers(Servers servers) {
    redis = servers.redisson(new Config().setCodec(StringCodec.INSTANCE).setNettyThreads(1));
    Map<String, Object> kafka =
        Map.of("bootstrap.servers", servers.kafka(), "linger.ms", 0, "acks", "all");
    try (Admin admin = Admin.create(kafka)) {
      Futures.getUnchecked(admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1))).all());
    }
    producer = new KafkaProducer<>(kafka, new LongSerializer(), new LongSerializer());
    consumer = new KafkaConsumer<>(kafka, new LongDeserializer(), new LongDeserializer());
    TopicPartition partition = new TopicPartition(topic, 0);
    consumer.assign(List.of(partition));
    consumer.seek(partition, 0);
    receiver.start();
  }

  /** Lets the broker compile its hot paths, which the first row would otherwise pay for. */
  static void warmUpBroker(Servers servers, Duration time) {
    try (BareServers bare = new BareServers(servers)) {
      long deadline = System.nanoTime() + time.toNanos();
      for (long number = 0; System.nanoTime() - deadline < 0; number++) {
        bare.send(number);
        if (number % 4 == 0) {
          bare.producer.flush();
        }
      }
    }
  }

  /** Returns once the consumer has the record. Numbers must ascend. */
  void writeAndDeliver(long number) {
    redis.getBucket("bare").set(value);
    send(number);
    Workloads.spinUntil(() -> received >= number);
  }

  private void send(long number) {
    producer.send(new ProducerRecord<>(topic, number));
  }

  private void receive() {
    try (consumer) {
      while (true) {
        consumer.poll(Duration.ofSeconds(1)).forEach(record -> received = record.value());
      }
    } catch (WakeupException expected) {
      // Closed.
    }
  }

  @Override
  public void close() {
    consumer.wakeup();
    Uninterruptibles.joinUninterruptibly(receiver);
    producer.close();
    RedissonNode.shutDown(redis);
  }
}
