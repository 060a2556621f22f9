package io.tieredcache.internal.sync;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.ManagerStats.Count;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Event;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Puts this node's events on the bus in order, and keeps each one until the bus has confirmed it.
 * An event that is not urgent waits for the next batch, unless the last batch was empty.
 */
@SuppressWarnings("CollectionUndefinedEquality") // Futures are meant to be compared by identity.
final class Publisher {
  private static final int TICKS_PER_BATCH = 2;

  /** So many changes go without waiting for their batch. */
  private static final int MAX_WAITING_CHANGES = 10_000;

  private final Bus.Channel channel;
  private final BusPace pace;
  private final SyncCounters counters;
  private final Consumer<Throwable> onFailure;

  // Guarded by this. Equal events may be unconfirmed together, so their futures are the keys.
  private final Map<CompletableFuture<Void>, Event> unconfirmed = new LinkedHashMap<>();
  private final ResendQueue refused;

  /** Those of the unconfirmed events that no other node is known to have heard of. */
  private final Set<CompletableFuture<Void>> unshared = new HashSet<>();

  /** The newest of the unconfirmed events, which the channel has yet to get. */
  private Map<CompletableFuture<Void>, Event> waiting = new LinkedHashMap<>();

  private int waitingChanges;
  private boolean isDue;
  private boolean isSending;
  private boolean isQuiet = true;

  // Used by the ticks alone.
  private long ticks;

  Publisher(
      Bus.Channel channel,
      BusPace pace,
      long maxUnsent,
      SyncCounters counters,
      Consumer<Throwable> onFailure) {
    this.channel = channel;
    this.pace = pace;
    this.refused = new ResendQueue(maxUnsent);
    this.counters = counters;
    this.onFailure = onFailure;
  }

  /** Sends an event at once, after those that are waiting. */
  @CanIgnoreReturnValue
  CompletableFuture<Void> publish(Event event) {
    CompletableFuture<Void> confirmed;
    synchronized (this) {
      confirmed = add(event, true);
      unshared.add(confirmed);
    }
    sendIfDue();
    return confirmed;
  }

  /** Sends an event whose changes other nodes have from Redis already, so that it may wait. */
  void publishSoon(Event event) {
    var unused = add(event, pace.areWritesUrgent());
    sendIfDue();
  }

  private synchronized CompletableFuture<Void> add(Event event, boolean isUrgent) {
    CompletableFuture<Void> confirmed = new CompletableFuture<>();
    unconfirmed.put(confirmed, event);
    waiting.put(confirmed, event);
    waitingChanges += event.changes().size();
    isDue |= isUrgent || isQuiet || waitingChanges >= MAX_WAITING_CHANGES;
    isQuiet = false;
    return confirmed;
  }

  void tick() {
    if (++ticks % TICKS_PER_BATCH == 0) {
      sendWaiting();
    }
  }

  private void sendWaiting() {
    synchronized (this) {
      isQuiet = waiting.isEmpty();
      isDue = !isQuiet;
    }
    sendIfDue();
  }

  /** Only one thread sends at a time, so that an unlock cannot overtake its lock. */
  private void sendIfDue() {
    for (boolean isSender = false; ; isSender = true) {
      Map<CompletableFuture<Void>, Event> batch;
      synchronized (this) {
        if (isSending && !isSender) {
          return;
        }
        isSending = isDue;
        if (!isDue) {
          return;
        }
        batch = waiting;
        waiting = new LinkedHashMap<>();
        waitingChanges = 0;
        isDue = false;
      }
      batch.forEach(this::send);
    }
  }

  private void send(CompletableFuture<Void> confirmed, Event event) {
    // Composed, so that a channel which throws cannot stop all later events.
    Futures.done()
        .thenCompose(ready -> channel.publish(event))
        .whenComplete(
            (ignored, failure) -> {
              synchronized (this) {
                unconfirmed.remove(confirmed);
                unshared.remove(confirmed);
                if (failure != null) {
                  refused.add(event);
                }
              }
              if (failure == null) {
                counters.add(Count.EVENTS_PUBLISHED, BusPace.isRequest(event) ? 0 : 1);
                confirmed.complete(null);
              } else {
                counters.add(Count.PUBLISH_FAILURES, 1);
                onFailure.accept(failure);
                confirmed.completeExceptionally(Futures.unwrap(failure));
              }
            });
  }

  /** Sends again what the bus did not take, and completes when it has taken all of that. */
  @CanIgnoreReturnValue
  CompletableFuture<Void> resend() {
    List<CompletableFuture<Void>> again;
    synchronized (this) {
      again = refused.all().stream().map(event -> add(event, true)).toList();
      refused.clear();
    }
    sendIfDue();
    return Futures.all(again);
  }

  /** Sends the events that are waiting, and completes when the bus has taken all so far. */
  @CanIgnoreReturnValue
  CompletableFuture<Void> flush() {
    sendWaiting();
    synchronized (this) {
      return Futures.all(unconfirmed.keySet());
    }
  }

  /** Completes when the bus has taken the events so far that would be lost with this node. */
  synchronized CompletableFuture<Void> whenUnsharedTaken() {
    return Futures.all(unshared);
  }

  synchronized boolean hasRefusedEvents() {
    return !refused.isEmpty();
  }

  /** Returns the events that a replay begun now might not find. */
  synchronized List<Event> unconfirmed() {
    List<Event> events = new ArrayList<>(refused.all());
    unconfirmed.values().forEach(event -> events.add(ResendQueue.withoutLocks(event)));
    return events;
  }
}
