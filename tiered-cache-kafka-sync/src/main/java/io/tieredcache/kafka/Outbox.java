package io.tieredcache.kafka;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.kafka.ChannelHealth.Activity;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** The events that the broker has not yet confirmed, oldest first and bounded by their weight. */
final class Outbox {
  private static final long CAPACITY_BYTES = 32 << 20;
  private static final int EVENT_BYTES = 160;
  private static final int CHANGE_BYTES = 80;

  /** An event, and the future of the call that published it. */
  record Pending(Event event, CompletableFuture<Void> confirmed, long addedAt, long weight) {}

  private final ChannelHealth health;
  private final Deque<Pending> unconfirmed = new ArrayDeque<>();
  private final Deque<Pending> unsent = new ArrayDeque<>(); // the newest of the unconfirmed
  private long weight;
  private boolean isClosed;

  Outbox(ChannelHealth health) {
    this.health = health;
  }

  CompletableFuture<Void> add(Event event) {
    Pending pending =
        new Pending(event, new CompletableFuture<>(), System.nanoTime(), weigh(event));
    synchronized (this) {
      dropFinished();
      if (isClosed || weight + pending.weight() > CAPACITY_BYTES) {
        return CompletableFuture.failedFuture(
            health.refused(isClosed ? "the channel is closed" : "the send queue is full"));
      }
      weight += pending.weight();
      unconfirmed.addLast(pending);
      unsent.addLast(pending);
    }
    return pending.confirmed();
  }

  synchronized List<Pending> takeUnsent() {
    List<Pending> taken = new ArrayList<>(unsent);
    unsent.clear();
    return taken;
  }

  synchronized int unconfirmedCount() {
    dropFinished();
    return unconfirmed.size();
  }

  void failOverdue() {
    List<Pending> overdue;
    synchronized (this) {
      dropFinished();
      overdue =
          unconfirmed.stream().takeWhile(pending -> health.isOverdue(pending.addedAt())).toList();
    }
    if (!overdue.isEmpty()) {
      fail(overdue, health.timedOut(Activity.WRITE));
    }
  }

  /** Refuses further events, waits for the present ones, and fails those that are left. */
  void close(Duration limit) {
    List<Pending> left;
    synchronized (this) {
      isClosed = true;
      left = List.copyOf(unconfirmed);
    }
    CompletableFuture<?>[] futures =
        left.stream().map(Pending::confirmed).toArray(CompletableFuture<?>[]::new);
    try {
      Uninterruptibles.getUninterruptibly(
          CompletableFuture.allOf(futures), limit.toNanos(), NANOSECONDS);
    } catch (ExecutionException | TimeoutException e) {
      fail(left, health.refused("the channel was closed before the broker confirmed the event"));
    }
  }

  /** Never called under the lock, because a future runs its callers' code. */
  static void fail(List<Pending> events, Throwable error) {
    events.forEach(pending -> pending.confirmed().completeExceptionally(error));
  }

  private void dropFinished() {
    while (!unconfirmed.isEmpty() && unconfirmed.getFirst().confirmed().isDone()) {
      if (unsent.size() == unconfirmed.size()) {
        unsent.removeFirst();
      }
      weight -= unconfirmed.removeFirst().weight();
    }
  }

  /** Estimates the heap that the event holds on to. */
  private static long weigh(Event event) {
    long bytes = EVENT_BYTES;
    for (Change change : event.changes()) {
      bytes += CHANGE_BYTES + (change.key() == null ? 0 : 2L * change.key().length());
    }
    return bytes;
  }
}
