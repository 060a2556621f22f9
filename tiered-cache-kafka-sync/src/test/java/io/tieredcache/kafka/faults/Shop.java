package io.tieredcache.kafka.faults;

import static org.awaitility.Awaitility.await;

import com.google.common.util.concurrent.Futures;
import io.tieredcache.CacheBuilder;
import io.tieredcache.ManagerBuilder;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.kafka.KafkaBus;
import io.tieredcache.testkit.KafkaServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.awaitility.core.ConditionFactory;

/** One application under test: a namespace, a database in which each row starts as "old", nodes. */
final class Shop implements AutoCloseable {
  /** A timeout that a loaded machine does not reach, for tests that are not about a deadline. */
  static final Duration PATIENT = Duration.ofSeconds(10);

  final String namespace = "shop-" + UUID.randomUUID();
  final String topic = "tiered-cache." + namespace;
  final Map<Integer, String> rows = new ConcurrentHashMap<>();
  final AtomicInteger loads = new AtomicInteger();

  private final Queue<TieredCacheManager> managers = new ConcurrentLinkedQueue<>();

  static KafkaBus bus() {
    return bus(KafkaServer.shared().bootstrapServers());
  }

  static KafkaBus bus(String servers) {
    return KafkaBus.create(Map.of("bootstrap.servers", servers, "request.timeout.ms", 20_000));
  }

  static ConditionFactory eventually() {
    return await()
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(25))
        .atMost(PATIENT.multipliedBy(4));
  }

  static List<Integer> keys(int from, int to) {
    return IntStream.range(from, to).boxed().toList();
  }

  ManagerBuilder builder() {
    return TieredCacheManager.builder(namespace).redisTimeout(PATIENT).auditsPerSecond(0);
  }

  /** Starts a node on the shared Kafka, and waits until it is healthy. */
  Node node(String redisUri) {
    return start(builder().redis(redisUri).bus(bus())).awaitHealth();
  }

  Node nodeWithoutKafka(String redisUri) {
    return start(builder().redis(redisUri)).awaitHealth();
  }

  Node start(ManagerBuilder builder) {
    return start(builder, cache -> cache);
  }

  Node start(ManagerBuilder builder, UnaryOperator<CacheBuilder<Integer, String>> settings) {
    TieredCacheManager manager = builder.build();
    managers.add(manager);
    return new Node(
        this,
        manager,
        settings.apply(manager.cache("prices", Integer.class, String.class)).build(this::load));
  }

  private String load(int key) {
    loads.incrementAndGet();
    return row(key);
  }

  String stateKey() {
    return "tc:{" + namespace + "}";
  }

  String row(int key) {
    return rows.getOrDefault(key, "old");
  }

  /** Writes records to the topic, as a program in any language could. */
  void produce(String servers, int partition, String... values) {
    try (KafkaProducer<String, String> producer =
        new KafkaProducer<>(
            Map.of("bootstrap.servers", servers), new StringSerializer(), new StringSerializer())) {
      Stream.of(values)
          .map(value -> producer.send(new ProducerRecord<>(topic, partition, null, value)))
          .toList()
          .forEach(Futures::getUnchecked);
    }
  }

  void produce(String... values) {
    produce(KafkaServer.shared().bootstrapServers(), 0, values);
  }

  @Override
  public void close() {
    managers.forEach(TieredCacheManager::close);
  }
}
