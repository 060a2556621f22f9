package io.tieredcache.benchmarks.chaos;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import io.tieredcache.testkit.KafkaServer;
import java.time.Duration;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.random.RandomGenerator;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * A program without the cache, such as change data capture. It commits, and writes to the topic.
 */
final class OutsideProducer implements AutoCloseable {
  private static final String TOPIC = "tiered-cache." + TieredSubject.NAMESPACE;
  private static final Duration PAUSE = Duration.ofMillis(100);

  private final Producer<String, String> producer;
  private final Origin origin;
  private final History history;
  private final Thread thread;
  private volatile boolean closed;

  OutsideProducer(KafkaServer kafka, Origin origin, History history, long seed) {
    this.origin = origin;
    this.history = history;
    Map<String, Object> properties =
        Map.of(
            "bootstrap.servers", kafka.bootstrapServers(),
            "max.block.ms", 3_000,
            "request.timeout.ms", 2_000,
            "delivery.timeout.ms", 3_000);
    producer = new KafkaProducer<>(properties, new StringSerializer(), new StringSerializer());
    history.begin(Kind.OTHER_PRIMARY, Fleet.OUTSIDE); // It shares a Redis with nobody.
    thread = new Thread(() -> run(new Random(seed)), "outside-producer");
    thread.setDaemon(true);
    thread.start();
  }

  private void run(RandomGenerator random) {
    while (!closed) {
      int key = random.nextInt(KeyRange.ROWS.size / 4);
      if (origin.tryLock(key, Fleet.OUTSIDE)) {
        int id = history.begin(Kind.INVALIDATE, Fleet.OUTSIDE, key, origin.commit(key), Entry.NONE);
        origin.unlock(key, Fleet.OUTSIDE);
        history.end(id, publish(key) ? Outcome.DETOURED : Outcome.FAILED);
      }
      Uninterruptibles.sleepUninterruptibly(PAUSE);
    }
  }

  private boolean publish(int key) {
    int id = history.begin(Kind.PUBLISH, Fleet.OUTSIDE, key, 0, Entry.NONE);
    String event = "{\"cache\":\"" + KeyRange.ROWS.cacheName + "\",\"key\":" + key + "}";
    try {
      Uninterruptibles.getUninterruptibly(producer.send(new ProducerRecord<>(TOPIC, event)));
      history.end(id, Outcome.OK);
      return true;
    } catch (ExecutionException e) {
      history.end(id, Outcome.FAILED);
      return false;
    }
  }

  @Override
  public void close() {
    closed = true;
    Uninterruptibles.joinUninterruptibly(thread);
    producer.close(Duration.ZERO);
  }
}
