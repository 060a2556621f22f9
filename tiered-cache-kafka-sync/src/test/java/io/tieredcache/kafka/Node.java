package io.tieredcache.kafka;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Bus.Cursor;
import io.tieredcache.spi.Bus.Delivery;
import io.tieredcache.spi.Bus.Replay;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** A channel, and all that its subscriber was told. */
final class Node implements Bus.Subscriber, AutoCloseable {
  static final Duration HOUR = Duration.ofHours(1);

  final Queue<Delivery> deliveries = new ConcurrentLinkedQueue<>();
  final Queue<String> calls = new ConcurrentLinkedQueue<>();
  final AtomicInteger malformed = new AtomicInteger();
  final AtomicInteger breaks = new AtomicInteger();
  final Bus.Channel channel;
  volatile Cursor cursor;
  volatile boolean isUrgent = true;
  volatile Consumer<List<Delivery>> beforeEvents = events -> {};

  Node(Bus bus, String namespace) {
    channel = bus.open(namespace, this);
  }

  static String newNamespace() {
    return UUID.randomUUID().toString();
  }

  /** Returns a bus whose timeout suits a loaded machine. */
  static KafkaBus patientBus(Map<String, ?> properties) {
    Map<String, Object> patient = new HashMap<>(properties);
    patient.put("request.timeout.ms", 30_000);
    return KafkaBus.create(patient);
  }

  static ConditionFactory eventually() {
    return Awaitility.await()
        .atMost(60, SECONDS)
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(25));
  }

  static Event invalidation(String key) {
    return new Event(0, 0, 0, 0, List.of(new Change(Change.Kind.INVALIDATE, "products", key)));
  }

  static <T> T result(CompletableFuture<T> future) {
    assertThat(future).succeedsWithin(60, SECONDS);
    return future.join();
  }

  Node started() {
    assertThat(replay(null)).isEqualTo(Replay.COMPLETE);
    return this;
  }

  Replay replay(Cursor from) {
    return result(channel.replay(from, HOUR));
  }

  /** Retries a failed replay, as the engine does. */
  void replayUntilItWorks(Cursor from) {
    eventually()
        .ignoreExceptions()
        .until(() -> channel.replay(from, HOUR).get() == Replay.COMPLETE);
  }

  void publishUntilItWorks(String key) {
    eventually().ignoreExceptions().until(() -> channel.publish(invalidation(key)).get() == null);
  }

  void publish(String... keys) {
    for (String key : keys) {
      result(channel.publish(invalidation(key)));
    }
  }

  List<String> keysAfterCatchUp() {
    result(channel.catchUp());
    return keys();
  }

  List<String> keys() {
    return deliveries.stream().flatMap(d -> d.event().changes().stream()).map(Change::key).toList();
  }

  void awaitKey(String key) {
    eventually().untilAsserted(() -> assertThat(keys()).contains(key));
  }

  @Override
  public void onRestart() {
    calls.add("restart");
    deliveries.clear();
  }

  @Override
  public void onEvents(List<Delivery> events, Cursor next) {
    beforeEvents.accept(events);
    calls.add(events.isEmpty() ? "place" : "events");
    cursor = next;
    deliveries.addAll(events);
  }

  @Override
  public boolean isUrgent() {
    return isUrgent;
  }

  @Override
  public void onMalformed() {
    malformed.incrementAndGet();
  }

  @Override
  public void onBreak() {
    breaks.incrementAndGet();
  }

  @Override
  public void close() {
    channel.close();
  }
}
