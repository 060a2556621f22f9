package io.tieredcache.kafka;

import io.tieredcache.kafka.ChannelHealth.Activity;
import io.tieredcache.kafka.Outbox.Pending;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Empties the {@link Outbox} into Kafka records.
 *
 * <p>A request costs the writer, the broker and every reader far more than an event in it does. So
 * while the broker keeps up, an event leaves at once; when events come faster than it confirms
 * them, the sender pauses after each round, and what arrives meanwhile shares the next record.
 */
final class EventSender extends Worker {
  /** How many events may await the broker before the sender starts to pause. */
  private static final int BURST = 2;

  private static final Duration PACE = Duration.ofMillis(10);
  private static final Duration LONG_WAIT = Duration.ofMinutes(1);

  /** Events share a record up to this size; a larger one travels alone. */
  static final int SHARED_RECORD_BYTES = 256 << 10;

  /** A record key would move to another partition when the topic grows, and lose the order. */
  private static final int PARTITION = 0;

  private final ClientSettings settings;
  private final String topic;
  private final EventEncoder encoder;
  private final ChannelHealth health;
  private final Outbox outbox;

  private volatile @Nullable String stream;
  private @Nullable Producer<byte[], byte[]> producer;
  private String producerStream = "";

  EventSender(
      ClientSettings settings,
      String topic,
      String namespace,
      ChannelHealth health,
      Outbox outbox) {
    super("sender", topic, settings);
    this.settings = settings;
    this.topic = topic;
    this.encoder = new EventEncoder(namespace);
    this.health = health;
    this.outbox = outbox;
  }

  void onLayout(Layout layout) {
    if (!layout.stream().equals(stream)) {
      stream = layout.stream();
      wake();
    }
  }

  @Override
  void step() throws InterruptedException {
    String current = stream;
    // Until the topic is known to exist, a producer might make the broker create it by default.
    if (current != null) {
      Producer<byte[], byte[]> ready = producerFor(current);
      List<Pending> events = outbox.takeUnsent();
      try {
        send(ready, events);
      } catch (RuntimeException e) {
        Outbox.fail(events, e);
        release(); // a producer that throws, rather than calls back, is beyond recovery
        throw e;
      }
      if (!events.isEmpty() && outbox.unconfirmedCount() > BURST) {
        Thread.sleep(PACE.toMillis());
      }
    }
    awaitWork(LONG_WAIT);
  }

  private Producer<byte[], byte[]> producerFor(String current) {
    // What a producer remembers of a topic's predecessor can make its writes fail.
    if (producer == null || !producerStream.equals(current)) {
      release();
      producer = settings.newProducer();
      producerStream = current;
      producer.partitionsFor(topic); // connects ahead of the first event
    }
    return producer;
  }

  private void send(Producer<byte[], byte[]> producer, List<Pending> events) {
    RecordBuilder record = new RecordBuilder();
    for (Pending pending : events) {
      List<byte[]> parts = partsOf(pending);
      for (int i = 0; i < parts.size(); i++) {
        if (record.bytes + parts.get(i).length > SHARED_RECORD_BYTES) {
          record.sendWith(producer);
          record = new RecordBuilder();
        }
        record.add(parts.get(i), pending, i == parts.size() - 1);
      }
    }
    record.sendWith(producer);
  }

  private List<byte[]> partsOf(Pending pending) {
    try {
      return pending.confirmed().isDone() ? List.of() : encoder.encode(pending.event());
    } catch (IllegalArgumentException e) {
      pending.confirmed().completeExceptionally(e);
      return List.of();
    }
  }

  @Override
  void onFailure(Throwable fault) {
    health.failed(Activity.WRITE, fault);
  }

  @Override
  void release() {
    Producer<byte[], byte[]> closing = producer;
    producer = null;
    if (closing != null) {
      closing.close(Duration.ZERO);
    }
  }

  /** The contents of one record. */
  private final class RecordBuilder {
    private final List<byte[]> parts = new ArrayList<>();
    private final List<Pending> touched = new ArrayList<>();
    private final List<Pending> finished = new ArrayList<>();
    private int bytes;

    void add(byte[] part, Pending pending, boolean isLastPart) {
      parts.add(part);
      bytes += part.length + 1;
      touched.add(pending);
      // A partition's callbacks come in order, so an earlier part's failure is known by then.
      if (isLastPart) {
        finished.add(pending);
      }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the callback takes the outcome
    void sendWith(Producer<byte[], byte[]> producer) {
      if (!parts.isEmpty()) {
        byte[] value = encoder.join(parts);
        parts.clear();
        producer.send(
            new ProducerRecord<>(topic, PARTITION, null, value), (where, error) -> onAnswer(error));
      }
    }

    private void onAnswer(@Nullable Exception error) {
      if (error == null) {
        health.succeeded(Activity.WRITE);
        finished.forEach(pending -> pending.confirmed().complete(null));
      } else {
        if (!isStopped()) {
          onFailure(error);
        }
        Outbox.fail(touched, error);
      }
    }
  }
}
