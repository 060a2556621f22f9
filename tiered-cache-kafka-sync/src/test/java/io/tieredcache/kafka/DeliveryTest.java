package io.tieredcache.kafka;

import static io.tieredcache.kafka.Node.eventually;
import static io.tieredcache.kafka.Node.invalidation;
import static io.tieredcache.kafka.Node.result;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.spi.Bus.Cursor;
import io.tieredcache.spi.Bus.Delivery;
import io.tieredcache.spi.Bus.Replay;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import io.tieredcache.spi.Event;
import io.tieredcache.testkit.KafkaServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What a channel delivers while the broker is well and the topic changes. */
class DeliveryTest {
  private final KafkaServer kafka = KafkaServer.shared();
  private final Map<String, Object> address = Map.of("bootstrap.servers", kafka.bootstrapServers());
  private final KafkaBus bus = Node.patientBus(address);
  private final String namespace = Node.newNamespace();
  private final String topic = KafkaBus.defaultTopic(namespace);
  private final List<Node> nodes = new ArrayList<>();

  @AfterEach
  void closeNodes() {
    nodes.forEach(Node::close);
  }

  @Test
  void createsTheTopicAndDeliversToEveryNode() throws Exception {
    Node writer = open().started();
    Node reader = open().started();
    Event event =
        new Event(3, 7, 9, 1234, List.of(new Change(Kind.LOCK, "products", "42", -5, 60)));

    result(writer.channel.publish(event));

    for (Node node : List.of(writer, reader)) {
      node.awaitKey("42");
      assertThat(node.deliveries).containsExactly(new Delivery(event, 0, 0));
      assertThat(node.calls).containsExactly("restart", "place", "events");
      assertThat(node.cursor.offsets()).containsExactly(1L);
    }
    try (Admin admin = Admin.create(address)) {
      ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
      Config config = admin.describeConfigs(List.of(resource)).all().get().get(resource);
      assertThat(config.get("retention.ms").value()).isEqualTo("86400000");
      assertThat(config.get("message.timestamp.type").value()).isEqualTo("LogAppendTime");
    }
  }

  @Test
  void deliversNothingBeforeTheFirstReplayAndThenLeavesNoGap() {
    Node node = open();
    node.publish("early");
    assertThat(node.channel.catchUp()).isCompletedExceptionally();
    assertThat(node.calls).isEmpty();

    assertThat(node.started().keys()).containsExactly("early");
  }

  @Test
  void looksBackOnlyAsFarAsAsked() {
    Node node = open();
    node.publish("old");
    long published = System.currentTimeMillis();
    eventually().until(() -> System.currentTimeMillis() > published);

    result(node.channel.replay(null, Duration.ZERO));
    node.publish("new");
    assertThat(node.keysAfterCatchUp()).containsExactly("new");

    result(node.channel.replay(null, Duration.ofSeconds(Long.MAX_VALUE)));
    assertThat(node.keys()).containsExactly("old", "new");
  }

  @Test
  void replaysFromACursorAndSaysHowMuchWasThere() throws Exception {
    Node node = open().started();
    node.publish("a", "b", "c");
    String stream = node.cursor.stream();

    assertThat(node.replay(new Cursor(stream, List.of(1L)))).isEqualTo(Replay.COMPLETE);
    assertThat(node.keys()).containsExactly("b", "c");
    assertThat(node.replay(new Cursor(stream, List.of()))).isEqualTo(Replay.COMPLETE);
    assertThat(node.keys()).containsExactly("a", "b", "c");
    assertThat(node.replay(new Cursor("another", List.of(2L)))).isEqualTo(Replay.OTHER_STREAM);
    assertThat(node.keys()).containsExactly("a", "b", "c");
    assertThat(node.replay(new Cursor(stream, List.of(99L)))).isEqualTo(Replay.TRIMMED);
    assertThat(node.keys()).containsExactly("a", "b", "c");

    trim(2);
    assertThat(node.replay(new Cursor(stream, List.of(1L)))).isEqualTo(Replay.TRIMMED);
    assertThat(node.keys()).containsExactly("c");
    assertThat(node.replay(new Cursor(stream, List.of(2L)))).isEqualTo(Replay.COMPLETE);
    assertThat(node.breaks).hasValue(0);
  }

  @Test
  void keepsTheOrderOfAFloodAndSharesRecords() {
    Node node = open().started();
    List<String> keys = IntStream.range(0, 20_000).mapToObj(Integer::toString).toList();

    keys.stream()
        .map(key -> node.channel.publish(invalidation(key)))
        .toList()
        .forEach(Node::result);

    assertThat(node.keysAfterCatchUp()).isEqualTo(keys);
    assertThat(node.cursor.offsets().get(0)).isLessThan(keys.size() / 4);
  }

  @Test
  void aReaderThatIsNotUrgentGetsEverythingInFewDeliveries() {
    Node writer = open();
    Node reader = open().started();
    reader.isUrgent = false;
    String[] keys = IntStream.range(0, 200).mapToObj(String::valueOf).toArray(String[]::new);
    Stopwatch watch = Stopwatch.createStarted();

    writer.publish(keys);
    reader.awaitKey("199");

    assertThat(reader.keys()).containsExactly(keys);
    // A slow machine only raises this bound.
    assertThat(reader.calls).hasSizeLessThan(5 + (int) watch.elapsed().toMillis() / 100);
  }

  @Test
  void splitsALargeEventUnlessItIsNumbered() {
    Node node = open().started();
    List<Change> changes =
        IntStream.range(1000, 2000)
            .mapToObj(i -> new Change(Kind.INVALIDATE, "products", i + "k".repeat(4092)))
            .toList();

    CompletableFuture<Void> numbered = node.channel.publish(new Event(0, 1, 1, 0, changes));
    result(node.channel.publish(new Event(0, 0, 5, 0, changes)));

    assertThat(numbered)
        .failsWithin(0, SECONDS)
        .withThrowableThat()
        .withMessageContaining("not fit");
    assertThat(node.keysAfterCatchUp()).isEqualTo(changes.stream().map(Change::key).toList());
    assertThat(node.deliveries).allMatch(delivery -> delivery.event().number() == 5);
  }

  @Test
  void namespacesShareATopicWithoutHearingEachOther() throws Exception {
    Node shop = open(bus.topic(topic), "shop").started();
    Node blog = open(bus.topic(topic), "blog").started();

    shop.publish("shop's");
    blog.publish("blog's");
    produce(0, "{\"namespace\":\"blog\",\"cache\":\"c\",\"key\":1}", "{\"cache\":\"c\",\"key\":2}");

    assertThat(shop.keysAfterCatchUp()).containsExactly("shop's", "2");
    assertThat(blog.keysAfterCatchUp()).containsExactly("blog's", "1", "2");
    assertThat(shop.malformed).hasValue(0);
  }

  @Test
  void skipsAndCountsMalformedRecords() throws Exception {
    Node node = open().started();

    produce(0, "not json", null, "{\"cache\":\"c\"}", "{\"cache\":\"c\",\"key\":42}");

    assertThat(node.keysAfterCatchUp()).containsExactly("42");
    assertThat(node.malformed).hasValue(3);
  }

  @Test
  void readsEveryCompression() throws Exception {
    Node node = open().started();
    List<String> types = List.of("gzip", "snappy", "lz4", "zstd");

    for (String type : types) {
      try (Producer<String, String> producer = outsider(Map.of("compression.type", type))) {
        producer.send(new ProducerRecord<>(topic, outside(type))).get();
      }
    }

    assertThat(node.keysAfterCatchUp()).isEqualTo(types);
  }

  @Test
  void isNotHeldUpByAnOutsidersTransaction() throws Exception {
    Node node = open().started();
    try (Producer<String, String> producer = outsider(Map.of("transactional.id", topic))) {
      producer.initTransactions();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>(topic, outside("open"))).get();
      node.publish("ours");
      assertThat(node.keysAfterCatchUp()).containsExactly("open", "ours");
      producer.commitTransaction();
    }

    eventually().until(() -> node.cursor.offsets().equals(List.of(3L)));
    assertThat(node.keysAfterCatchUp()).hasSize(2);
  }

  @Test
  void readsAnAddedPartitionFromItsBeginning() throws Exception {
    Node node = open().started();
    node.publish("before");

    kafka.growTopic(topic, 3);
    produce(2, outside("added"));
    node.awaitKey("added");
    node.publish("after");

    assertThat(node.keysAfterCatchUp()).containsExactlyInAnyOrder("before", "added", "after");
    assertThat(node.cursor.offsets()).containsExactly(2L, 0L, 1L);
    assertThat(node.breaks).hasValue(0);
  }

  @Test
  void noticesARecreatedTopicEvenWhenItsOffsetsFit() throws Exception {
    Node node = open().started();
    node.publish("old");
    node.awaitKey("old");
    Cursor old = node.cursor;

    kafka.deleteTopic(topic);
    eventually().until(() -> kafka.partitions(topic) == 1);
    produce(0, outside("first"), outside("second"));

    eventually().until(() -> !node.cursor.stream().equals(old.stream()));
    assertThat(node.breaks).hasPositiveValue();
    node.publish("ours");
    assertThat(node.keysAfterCatchUp()).contains("first", "second", "ours");
    assertThat(node.replay(old)).isEqualTo(Replay.OTHER_STREAM);
    assertThat(node.keys()).containsExactly("first", "second", "ours");
  }

  @Test
  void noticesRetentionOvertakingIt() throws Exception {
    Node node = open().started();
    CountDownLatch held = new CountDownLatch(1);
    CountDownLatch released = new CountDownLatch(1);
    node.beforeEvents =
        events -> {
          held.countDown();
          Uninterruptibles.awaitUninterruptibly(released);
        };
    node.publish("a");
    held.await();

    // The consumer has already asked for what follows; that answer holds one large record at most.
    String padding = " ".repeat(600_000);
    produce(0, outside("b") + padding, outside("lost") + padding, outside("kept"));
    trim(3);
    released.countDown();

    node.awaitKey("kept");
    assertThat(node.keys()).doesNotContain("lost");
    assertThat(node.breaks).hasValue(1);
  }

  @Test
  void deliversAgainWhatTheSubscriberThrewAt() {
    Node node = open().started();
    AtomicBoolean first = new AtomicBoolean(true);
    node.beforeEvents =
        events -> {
          if (first.getAndSet(false)) {
            throw new AssertionError("thrown on purpose");
          }
        };

    node.publish("a", "b");

    assertThat(node.keysAfterCatchUp()).containsExactly("a", "b");
  }

  @Test
  void aReplayOutlastsTheTimeoutWhileItMakesProgress() throws Exception {
    Node node = open(KafkaBus.create(address), namespace);
    node.replayUntilItWorks(null);
    Cursor start = node.cursor;
    int records = 70;
    produce(
        0,
        IntStream.range(0, records)
            .mapToObj(i -> outside("k" + i) + " ".repeat(270_000))
            .toArray(String[]::new));
    node.beforeEvents = events -> Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(100));

    node.replayUntilItWorks(start);

    assertThat(node.keys()).hasSize(records);
  }

  @Test
  void closeSendsWhatIsQueuedAndRefusesTheRest() {
    Node node = open().started();
    node.publish("warm");
    CompletableFuture<Void> queued = node.channel.publish(invalidation("queued"));

    node.close();

    assertThat(queued).isCompleted();
    assertThat(node.channel.publish(invalidation("late"))).isCompletedExceptionally();
    assertThat(node.channel.replay(null, Node.HOUR)).isCompletedExceptionally();
    assertThat(node.channel.catchUp()).isCompletedExceptionally();
  }

  private Node open() {
    return open(bus, namespace);
  }

  private Node open(KafkaBus bus, String namespace) {
    Node node = new Node(bus, namespace);
    nodes.add(node);
    return node;
  }

  private static String outside(String key) {
    return "{\"cache\":\"products\",\"key\":\"" + key + "\"}";
  }

  private Producer<String, String> outsider(Map<String, Object> extra) {
    Map<String, Object> config = new HashMap<>(address);
    config.putAll(extra);
    return new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
  }

  private void produce(int partition, String... values) throws Exception {
    try (Producer<String, String> producer = outsider(Map.of("linger.ms", 0))) {
      for (String value : values) {
        producer.send(new ProducerRecord<>(topic, partition, null, value)).get();
      }
    }
  }

  private void trim(long firstKept) throws Exception {
    try (Admin admin = Admin.create(address)) {
      admin
          .deleteRecords(
              Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(firstKept)))
          .all()
          .get();
    }
  }
}
