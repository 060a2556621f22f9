package io.tieredcache.internal.sync;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.ManagerStats.Count;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Event;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Puts this node's events on the bus, and keeps each one until the bus has confirmed it. */
@SuppressWarnings("CollectionUndefinedEquality") // Futures are meant to be compared by identity.
final class Publisher {
  private final Bus.Channel channel;
  private final SyncCounters counters;
  private final Consumer<Throwable> onFailure;

  // Guarded by this. Equal events may be in flight together, so their futures are the keys.
  private final Map<CompletableFuture<Void>, Event> inFlight = new LinkedHashMap<>();
  private final ResendQueue refused;

  Publisher(
      Bus.Channel channel, long maxUnsent, SyncCounters counters, Consumer<Throwable> onFailure) {
    this.channel = channel;
    this.refused = new ResendQueue(maxUnsent);
    this.counters = counters;
    this.onFailure = onFailure;
  }

  @CanIgnoreReturnValue
  CompletableFuture<Void> publish(Event event) {
    CompletableFuture<Void> confirmed = new CompletableFuture<>();
    synchronized (this) {
      inFlight.put(confirmed, event);
    }
    send(confirmed, event);
    return confirmed;
  }

  private void send(CompletableFuture<Void> confirmed, Event event) {
    channel
        .publish(event)
        .whenComplete(
            (ignored, failure) -> {
              synchronized (this) {
                inFlight.remove(confirmed);
                if (failure != null) {
                  refused.add(event);
                }
              }
              if (failure == null) {
                counters.add(Count.EVENTS_PUBLISHED, 1);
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
    Map<CompletableFuture<Void>, Event> again = new LinkedHashMap<>();
    synchronized (this) {
      refused.all().forEach(event -> again.put(new CompletableFuture<>(), event));
      refused.clear();
      inFlight.putAll(again);
    }
    again.forEach(this::send);
    return Futures.all(again.keySet());
  }

  /** Completes when the bus has taken the events that are now in flight. */
  synchronized CompletableFuture<Void> flush() {
    return Futures.all(inFlight.keySet());
  }

  synchronized boolean hasRefusedEvents() {
    return !refused.isEmpty();
  }

  /** Returns the events that a replay begun now might not find. */
  synchronized List<Event> unconfirmed() {
    List<Event> events = new ArrayList<>(refused.all());
    inFlight.values().forEach(event -> events.add(ResendQueue.withoutLocks(event)));
    return events;
  }
}
