package io.tieredcache.kafka;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.BiMap;
import com.google.common.collect.HashBiMap;
import com.google.common.collect.Maps;
import io.tieredcache.spi.RowChange;
import io.tieredcache.spi.RowSource;
import io.tieredcache.spi.RowSource.Batch;
import io.tieredcache.spi.RowSource.Entry;
import io.tieredcache.spi.RowSource.Extent;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads row changes from all topics whose names match, by assignment. */
final class RowTopicReader implements RowSource.Reader {
  private static final Logger logger = LoggerFactory.getLogger(DebeziumSource.class);

  /** Listing all topics of a large cluster is costly, so new ones are not looked for each time. */
  private static final Duration LIST_INTERVAL = Duration.ofSeconds(3);

  private final ClientSettings settings;
  private final Predicate<String> isFollowed;
  private final RowDecoder decoder;
  private final Admin admin;
  private final Map<TopicPartition, ConsumerRecord<byte[], byte[]>> lastDeletes = new HashMap<>();
  private List<String> topics = List.of();
  private long listedAt;
  private BiMap<String, TopicPartition> found = HashBiMap.create();
  private Map<TopicPartition, String> assigned = Map.of();
  private @Nullable Consumer<byte[], byte[]> consumer;
  private boolean hasLoggedUnreadable;

  RowTopicReader(ClientSettings settings, Predicate<String> isFollowed, RowDecoder decoder) {
    this.settings = settings;
    this.isFollowed = isFollowed;
    this.decoder = decoder;
    // The thread is the follower's own, and Kafka's client needs this loader on every call.
    Thread.currentThread().setContextClassLoader(settings.classLoader());
    try {
      admin = settings.newAdmin();
    } catch (UnknownHostException e) {
      throw new KafkaException(e.getMessage(), e);
    }
  }

  @Override
  public Map<String, Extent> extents() {
    if (topics.isEmpty() || System.nanoTime() - listedAt > LIST_INTERVAL.toNanos()) {
      topics = await(admin.listTopics().names()).stream().filter(isFollowed).toList();
      listedAt = System.nanoTime();
    }
    found = HashBiMap.create();
    for (TopicDescription topic : await(admin.describeTopics(topics).allTopicNames()).values()) {
      for (int i = 0; i < topic.partitions().size(); i++) {
        found.put(topic.topicId() + "/" + i, new TopicPartition(topic.name(), i));
      }
    }
    var firstAsked = admin.listOffsets(Maps.toMap(found.values(), each -> OffsetSpec.earliest()));
    var endAsked = admin.listOffsets(Maps.toMap(found.values(), each -> OffsetSpec.latest()));
    Map<String, Extent> extents = new HashMap<>();
    found.forEach(
        (name, partition) ->
            extents.put(
                name,
                new Extent(
                    await(firstAsked.partitionResult(partition)).offset(),
                    await(endAsked.partitionResult(partition)).offset())));
    return extents;
  }

  @Override
  public List<String> topics() {
    return topics;
  }

  private static <T> T await(KafkaFuture<T> answer) {
    try {
      return answer.get();
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    } catch (ExecutionException e) {
      throw new KafkaException(e.getMessage(), e);
    }
  }

  /** Takes a new consumer, since what one remembers of a topic's predecessor makes it skip. */
  @Override
  public void seek(Map<String, Long> offsets) {
    closeConsumer();
    assigned = Map.copyOf(Maps.filterKeys(found, offsets::containsKey).inverse());
    Consumer<byte[], byte[]> opened = settings.newConsumer();
    consumer = opened;
    opened.assign(assigned.keySet());
    assigned.forEach(
        (partition, name) -> opened.seek(partition, requireNonNull(offsets.get(name))));
  }

  @Override
  public Batch read(Duration wait) {
    if (assigned.isEmpty()) {
      pause(wait);
      return new Batch(List.of(), Map.of());
    }
    Consumer<byte[], byte[]> reading = requireNonNull(consumer);
    List<Entry> entries = new ArrayList<>();
    Map<String, Long> reached = new HashMap<>();
    for (ConsumerRecord<byte[], byte[]> record : reading.poll(wait)) {
      TopicPartition partition = new TopicPartition(record.topic(), record.partition());
      String name = requireNonNull(assigned.get(partition));
      entries.add(new Entry(name, record.offset(), decode(partition, record)));
      reached.put(name, record.offset() + 1);
    }
    try {
      // A transaction's marker has an offset, but is no record.
      assigned.forEach((each, name) -> reached.put(name, reading.position(each, Duration.ZERO)));
    } catch (TimeoutException e) {
      // The consumer is checking its position with a new leader; a later read passes the marker.
    }
    return new Batch(entries, reached);
  }

  private static void pause(Duration wait) {
    try {
      Thread.sleep(wait.toMillis());
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  private @Nullable List<RowChange> decode(
      TopicPartition partition, ConsumerRecord<byte[], byte[]> record) {
    ConsumerRecord<byte[], byte[]> delete = lastDeletes.remove(partition);
    // A tombstone tells less than its delete, and counts only if compaction has removed that.
    if (record.value() == null
        && delete != null
        && delete.offset() + 1 == record.offset()
        && Arrays.equals(delete.key(), record.key())) {
      return List.of();
    }
    try {
      List<RowChange> changes =
          List.copyOf(decoder.decode(record.topic(), record.key(), record.value()));
      if (changes.size() == 1 && changes.get(0).after() == null) {
        lastDeletes.put(partition, record);
      }
      return changes;
    } catch (Exception | LinkageError | StackOverflowError e) {
      // A parser's message quotes the record.
      String cause =
          e instanceof DebeziumJson.NoEnvelopeException ? e.getMessage() : e.getClass().getName();
      String message =
          "Clearing all caches that follow rows, because offset {} of {} cannot be read: {}";
      if (hasLoggedUnreadable) {
        logger.debug(message, record.offset(), partition, cause);
      } else {
        logger.warn(message, record.offset(), partition, cause);
        hasLoggedUnreadable = true;
      }
      return null;
    }
  }

  @SuppressWarnings("deprecation") // kafka-clients 3.9 lacks the overload that replaces this one
  private void closeConsumer() {
    Consumer<byte[], byte[]> closing = consumer;
    consumer = null;
    if (closing != null) {
      closing.close(Duration.ZERO);
    }
  }

  @Override
  public void close() {
    try {
      closeConsumer();
    } finally {
      admin.close(Duration.ZERO);
    }
  }
}
