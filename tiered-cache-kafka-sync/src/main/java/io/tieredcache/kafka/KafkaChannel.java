package io.tieredcache.kafka;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.tieredcache.kafka.ChannelHealth.Activity;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Bus.Cursor;
import io.tieredcache.spi.Bus.Replay;
import io.tieredcache.spi.Event;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One node's link to a topic. Callers only leave work in a queue: each of Kafka's three clients can
 * block, so each has a thread, and a fourth keeps the deadlines whatever the others are stuck in.
 */
final class KafkaChannel implements Bus.Channel {
  private static final int MAX_BARRIERS = 1_024;
  private static final Duration TICK = Duration.ofMillis(250);
  private static final Duration FLUSH_LIMIT = Duration.ofSeconds(3);
  private static final Duration STOP_LIMIT = Duration.ofSeconds(5);

  private final Queue<Barrier> barriers = new LinkedBlockingQueue<>(MAX_BARRIERS);
  private final AtomicBoolean closed = new AtomicBoolean();
  private final ChannelHealth health;
  private final Outbox outbox;
  private final EventSender sender;
  private final EventReader reader;
  private final TopicWatcher watcher;
  private final List<Worker> workers;

  private KafkaChannel(
      ClientSettings settings, String topic, String namespace, Bus.Subscriber subscriber) {
    health = new ChannelHealth(topic, settings);
    outbox = new Outbox(health);
    sender = new EventSender(settings, topic, namespace, health, outbox);
    reader = new EventReader(settings, topic, namespace, subscriber, health, barriers);
    watcher = new TopicWatcher(settings, topic, health, barriers, this::onLayout);
    workers = List.of(watcher, sender, reader, new DeadlineKeeper(topic, settings));
  }

  static KafkaChannel open(
      ClientSettings settings, String topic, String namespace, Bus.Subscriber subscriber) {
    KafkaChannel channel = new KafkaChannel(settings, topic, namespace, subscriber);
    channel.workers.forEach(Worker::start);
    return channel;
  }

  private void onLayout(Layout layout) {
    sender.onLayout(layout);
    reader.onLayout(layout);
  }

  @Override
  public CompletableFuture<Void> publish(Event event) {
    CompletableFuture<Void> confirmed = outbox.add(event);
    sender.wake();
    return confirmed;
  }

  @Override
  public CompletableFuture<Replay> replay(@Nullable Cursor from, Duration lookBack) {
    long since = Math.max(0, System.currentTimeMillis() - MILLISECONDS.convert(lookBack));
    Barrier replay = new Barrier(new Barrier.Start(from, since));
    CompletableFuture<Replay> done = enqueue(replay);
    for (Barrier earlier : barriers.stream().takeWhile(other -> !other.equals(replay)).toList()) {
      if (earlier.isReplay() && !done.isDone()) {
        earlier.done.completeExceptionally(health.refused("a later replay replaced this one"));
      }
    }
    return done;
  }

  @Override
  public CompletableFuture<Void> catchUp() {
    if (barriers.stream().noneMatch(Barrier::isReplay) && !reader.hasStarted()) {
      return CompletableFuture.failedFuture(health.refused("delivery has not started"));
    }
    return enqueue(new Barrier(null)).thenAccept(outcome -> {});
  }

  /** Returns a future that ends after the barrier has left the queue. */
  private CompletableFuture<Replay> enqueue(Barrier barrier) {
    CompletableFuture<Replay> done =
        barrier.done.whenComplete((outcome, error) -> barriers.remove(barrier));
    if (!barriers.offer(barrier)) {
      barrier.done.completeExceptionally(health.refused("too many calls await the broker"));
    } else if (closed.get()) {
      failAsClosed(barrier);
    }
    watcher.wake();
    return done;
  }

  private void failAsClosed(Barrier barrier) {
    barrier.done.completeExceptionally(health.refused("the channel is closed"));
  }

  @Override
  public void close() {
    if (closed.getAndSet(true)) {
      return;
    }
    outbox.close(FLUSH_LIMIT);
    workers.forEach(Worker::stop);
    barriers.forEach(this::failAsClosed);
    long deadline = System.nanoTime() + STOP_LIMIT.toNanos();
    workers.forEach(worker -> worker.awaitEnd(deadline));
  }

  private final class DeadlineKeeper extends Worker {
    DeadlineKeeper(String topic, ClientSettings settings) {
      super("timer", topic, settings);
    }

    @Override
    void step() throws InterruptedException {
      awaitWork(TICK);
      outbox.failOverdue();
      for (Barrier barrier : barriers) {
        if (health.isOverdue(barrier.progressAt())) {
          barrier.done.completeExceptionally(health.timedOut(Activity.READ));
        }
      }
    }

    @Override
    void onFailure(Throwable fault) {
      health.failed(Activity.REACH, fault);
    }
  }
}
