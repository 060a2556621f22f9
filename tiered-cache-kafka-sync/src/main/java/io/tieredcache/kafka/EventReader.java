package io.tieredcache.kafka;

import io.tieredcache.kafka.Barrier.Span;
import io.tieredcache.kafka.ChannelHealth.Activity;
import io.tieredcache.spi.Bus.Cursor;
import io.tieredcache.spi.Bus.Delivery;
import io.tieredcache.spi.Bus.Subscriber;
import io.tieredcache.spi.Event;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads every partition by assignment, and makes all calls to the subscriber.
 *
 * <p>{@link #place} moves only once the subscriber has taken the events before it. After any
 * failure, the subscriber's included, the consumer seeks back there.
 */
final class EventReader extends Worker {
  private static final Logger logger = LoggerFactory.getLogger(KafkaBus.class);
  private static final Duration LONG_WAIT = Duration.ofSeconds(10);

  /**
   * The pause between deliveries that are not urgent, on a busy topic. The consumer fetches once
   * ahead, so an event may wait for two pauses.
   */
  private static final Duration PAUSE = Duration.ofMillis(100);

  /** Ends a delivery, which bounds the decoded events in memory. */
  private static final int DELIVERY_BYTES = 256 << 10;

  private final ClientSettings settings;
  private final String namespace;
  private final Subscriber subscriber;
  private final ChannelHealth health;
  private final Collection<Barrier> barriers;

  private volatile @Nullable Layout latest;
  private volatile @Nullable Consumer<byte[], byte[]> consumer;
  private volatile @Nullable Cursor place;
  private @Nullable Barrier currentReplay;
  private String consumerStream = "";
  private boolean isPositioned;
  private boolean hasLoggedMalformed;

  EventReader(
      ClientSettings settings,
      String topic,
      String namespace,
      Subscriber subscriber,
      ChannelHealth health,
      Collection<Barrier> barriers) {
    super("reader", topic, settings);
    this.settings = settings;
    this.namespace = namespace;
    this.subscriber = subscriber;
    this.health = health;
    this.barriers = barriers;
  }

  boolean hasStarted() {
    return place != null;
  }

  /** Makes the reader look at the topic's layout and at the barriers. */
  void onLayout(Layout layout) {
    latest = layout;
    wake();
    Consumer<byte[], byte[]> polling = consumer;
    if (polling != null) {
      polling.wakeup();
    }
  }

  @Override
  void step() throws InterruptedException {
    startReplay();
    Layout layout = latest;
    Cursor from = place;
    if (layout == null || from == null) {
      awaitWork(LONG_WAIT);
    } else if (!from.stream().equals(layout.stream())) {
      reportBreak(layout, "it was recreated");
      jumpTo(layout, List.of());
    } else if (from.offsets().size() < layout.partitionCount()) {
      jumpTo(layout, from.offsets());
    } else {
      Consumer<byte[], byte[]> positioned = consumerAt(layout, from);
      advanceBarriers(layout, from);
      // A wake-up that came before the consumer existed would not interrupt its poll.
      if (!awaitWork(Duration.ZERO)) {
        poll(positioned, layout, from);
      }
    }
  }

  private void startReplay() {
    for (Barrier barrier : barriers) {
      Span span = barrier.span();
      if (barrier.isReplay() && !barrier.equals(currentReplay) && span != null) {
        subscriber.onRestart();
        jumpTo(span.layout(), span.starts());
        currentReplay = barrier;
      }
    }
  }

  private void advanceBarriers(Layout layout, Cursor reached) {
    for (Barrier barrier : barriers) {
      if (barrier.isReplay() && !barrier.equals(currentReplay)) {
        return; // it starts delivery over, and later calls wait for that
      }
      Span span = barrier.span();
      if (span != null && !span.layout().stream().equals(layout.stream())) {
        barrier.setSpan(null);
      }
      barrier.advanceTo(reached);
    }
  }

  private void reportBreak(Layout layout, String reason) {
    logger.warn("Events of Kafka topic {} may have been missed: {}", layout.topic(), reason);
    if (currentReplay != null) {
      currentReplay.done.completeExceptionally(health.refused("during the replay " + reason));
    }
    subscriber.onBreak();
  }

  /** Goes on from the given offsets, and from the beginning of any further partition. */
  private void jumpTo(Layout layout, List<Long> known) {
    List<Long> offsets = new ArrayList<>(known);
    while (offsets.size() < layout.partitionCount()) {
      offsets.add(0L);
    }
    isPositioned = false;
    deliver(List.of(), layout, offsets);
  }

  private Consumer<byte[], byte[]> consumerAt(Layout layout, Cursor from) {
    Consumer<byte[], byte[]> current = consumer;
    // What a consumer remembers of a topic's predecessor makes it skip records.
    if (current == null || !consumerStream.equals(layout.stream())) {
      release();
      current = settings.newConsumer();
      consumer = current;
      consumerStream = layout.stream();
      isPositioned = false;
    }
    if (!isPositioned) {
      // By the cursor, because a lagging broker may describe fewer partitions than were read.
      List<TopicPartition> partitions = layout.partitions(from.offsets().size());
      current.assign(partitions);
      for (TopicPartition partition : partitions) {
        current.seek(partition, from.offsets().get(partition.partition()));
      }
      isPositioned = true;
    }
    return current;
  }

  private void poll(Consumer<byte[], byte[]> consumer, Layout layout, Cursor from)
      throws InterruptedException {
    List<Long> offsets = new ArrayList<>(from.offsets());
    try {
      try {
        long polledAt = System.nanoTime();
        ConsumerRecords<byte[], byte[]> records = consumer.poll(LONG_WAIT);
        boolean isBusy = System.nanoTime() - polledAt < PAUSE.toNanos();
        deliverRecords(records, consumer, layout, offsets);
        if (isBusy && !subscriber.isUrgent() && barriers.isEmpty() && isAtEnd(consumer)) {
          awaitWork(PAUSE);
        }
      } catch (OffsetOutOfRangeException e) {
        skipToWhatRemains(consumer, e.partitions(), layout, offsets);
      }
    } catch (WakeupException e) {
      // The layout or the barriers have changed, which the next step handles.
    }
  }

  private static boolean isAtEnd(Consumer<byte[], byte[]> consumer) {
    return consumer.assignment().stream()
        .allMatch(each -> consumer.currentLag(each).orElse(0) == 0);
  }

  private void skipToWhatRemains(
      Consumer<byte[], byte[]> consumer,
      Set<TopicPartition> trimmed,
      Layout layout,
      List<Long> offsets) {
    consumer
        .beginningOffsets(trimmed)
        .forEach((partition, offset) -> offsets.set(partition.partition(), offset));
    reportBreak(layout, "it lost the reader's place");
    jumpTo(layout, offsets);
  }

  private void deliverRecords(
      ConsumerRecords<byte[], byte[]> records,
      Consumer<byte[], byte[]> consumer,
      Layout layout,
      List<Long> offsets) {
    List<Delivery> events = new ArrayList<>();
    int bytes = 0;
    for (ConsumerRecord<byte[], byte[]> record : records) {
      for (Event event : decode(record)) {
        events.add(new Delivery(event, record.partition(), record.offset()));
      }
      offsets.set(record.partition(), record.offset() + 1);
      bytes += record.serializedValueSize();
      if (bytes >= DELIVERY_BYTES) {
        advanceBarriers(layout, deliver(events, layout, offsets));
        events = new ArrayList<>();
        bytes = 0;
      }
    }
    passMarkers(consumer, offsets);
    if (!new Cursor(layout.stream(), offsets).equals(place)) {
      deliver(events, layout, offsets);
      health.succeeded(Activity.READ);
    }
  }

  /** An outside producer's transaction ends with a marker, which has an offset but is no record. */
  private static void passMarkers(Consumer<byte[], byte[]> consumer, List<Long> offsets) {
    try {
      for (TopicPartition partition : consumer.assignment()) {
        offsets.set(partition.partition(), consumer.position(partition, Duration.ZERO));
      }
    } catch (TimeoutException | WakeupException e) {
      // The consumer is checking its position with a new leader; a later poll passes the marker.
    }
  }

  private List<Event> decode(ConsumerRecord<byte[], byte[]> record) {
    try {
      return EventDecoder.decode(record.value(), namespace);
    } catch (IOException e) {
      String message = "Skipped a malformed record of Kafka topic {}, partition {}, offset {}";
      if (hasLoggedMalformed) {
        logger.debug(message, record.topic(), record.partition(), record.offset(), e);
      } else {
        logger.warn(message, record.topic(), record.partition(), record.offset(), e);
        hasLoggedMalformed = true;
      }
      subscriber.onMalformed();
      return List.of();
    }
  }

  private Cursor deliver(List<Delivery> events, Layout layout, List<Long> offsets) {
    if (isStopped()) {
      throw new CancellationException("The channel is closed");
    }
    Cursor next = new Cursor(layout.stream(), List.copyOf(offsets));
    subscriber.onEvents(events, next);
    place = next;
    return next;
  }

  @Override
  void onFailure(Throwable fault) {
    isPositioned = false;
    health.failed(Activity.READ, fault);
  }

  @Override
  @SuppressWarnings("deprecation") // kafka-clients 3.9 lacks the overload that replaces this one
  void release() {
    Consumer<byte[], byte[]> closing = consumer;
    consumer = null;
    if (closing != null) {
      closing.close(Duration.ZERO);
    }
  }
}
