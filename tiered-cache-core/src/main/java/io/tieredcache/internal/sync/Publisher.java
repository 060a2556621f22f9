package io.tieredcache.internal.sync;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Event;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Puts this node's events on the bus, and keeps each one until the bus has confirmed it. */
final class Publisher {
  /** Compared by identity, since equal events may be under way together. */
  private static final class Attempt {
    final Event event;
    final CompletableFuture<Void> confirmed = new CompletableFuture<>();

    Attempt(Event event) {
      this.event = event;
    }
  }

  private final Bus.Channel channel;
  private final SyncCounters counters;
  private final Consumer<Throwable> onFailure;

  // Guarded by this.
  private final Set<Attempt> underWay = new LinkedHashSet<>();
  private final Unsent unsent;

  Publisher(
      Bus.Channel channel, long maxUnsent, SyncCounters counters, Consumer<Throwable> onFailure) {
    this.channel = channel;
    this.unsent = new Unsent(maxUnsent);
    this.counters = counters;
    this.onFailure = onFailure;
  }

  @CanIgnoreReturnValue
  CompletableFuture<Void> publish(Event event) {
    Attempt attempt = track(event);
    send(attempt);
    return attempt.confirmed;
  }

  private synchronized Attempt track(Event event) {
    Attempt attempt = new Attempt(event);
    underWay.add(attempt);
    return attempt;
  }

  private void send(Attempt attempt) {
    channel
        .publish(attempt.event)
        .whenComplete(
            (ignored, failure) -> {
              synchronized (this) {
                underWay.remove(attempt);
                if (failure != null) {
                  unsent.add(attempt.event);
                }
              }
              if (failure == null) {
                counters.eventsPublished.increment();
                attempt.confirmed.complete(null);
              } else {
                counters.publishFailures.increment();
                onFailure.accept(failure);
                attempt.confirmed.completeExceptionally(Futures.unwrap(failure));
              }
            });
  }

  /** Sends again what the bus did not take, and completes when it has taken all of that. */
  @CanIgnoreReturnValue
  CompletableFuture<Void> resend() {
    List<Attempt> again;
    synchronized (this) {
      again = unsent.all().stream().map(this::track).toList();
      unsent.clear();
    }
    again.forEach(this::send);
    return allConfirmed(again);
  }

  /** Completes when the bus has taken the events that are now under way. */
  synchronized CompletableFuture<Void> flushed() {
    return allConfirmed(underWay);
  }

  private static CompletableFuture<Void> allConfirmed(Collection<Attempt> attempts) {
    return Futures.all(attempts.stream().map(attempt -> attempt.confirmed).toList());
  }

  synchronized boolean hasUnsent() {
    return !unsent.isEmpty();
  }

  /** Returns the events that a replay begun now might not find. */
  synchronized List<Event> unconfirmed() {
    List<Event> events = new ArrayList<>(unsent.all());
    underWay.forEach(attempt -> events.add(Unsent.withoutLocks(attempt.event)));
    return events;
  }
}
