package io.tieredcache.internal.sync;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.Health;
import io.tieredcache.internal.store.ShardState;
import io.tieredcache.internal.util.Alarm;
import io.tieredcache.internal.util.Futures;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Bus.Cursor;
import io.tieredcache.spi.Bus.Delivery;
import io.tieredcache.spi.Event;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A node's end of the bus: publishes its changes, sorts what it hears, and runs replays. */
final class BusLink implements Bus.Subscriber, AutoCloseable {
  private static final long RETRY_MILLIS = 1_000;
  private static final long URGENT_PROBE_MILLIS = 400;
  private static final long ROUTINE_PROBE_MILLIS = 5_000;

  /** Covers the skew between the clocks that stamp events, when there is no checkpoint yet. */
  private static final long LOOK_BACK_MARGIN_MILLIS = 5_000;

  final Alarm alarm;

  private final SyncContext context;
  private final Bus.Channel channel;
  private final AtomicBoolean replaying = new AtomicBoolean();
  private final AtomicBoolean probing = new AtomicBoolean();
  private final AtomicBoolean resending = new AtomicBoolean();
  private final Unsent unsent = new Unsent();

  /** The need of each follower that the running replay serves. */
  private volatile Map<Follower, Integer> served = Map.of();

  private volatile boolean delivering;
  private volatile long retryAt;
  private volatile long probedAt;
  private volatile long heardAt;

  BusLink(Bus bus, SyncContext context) {
    this.context = context;
    this.alarm = new Alarm(Health.Part.BUS, "The bus of " + context.subject);
    this.channel = bus.open(context.settings.namespace(), this);
  }

  /** Returns the last moment up to which this node is known to have heard everything. */
  long heardAt() {
    return heardAt;
  }

  @CanIgnoreReturnValue
  CompletableFuture<Void> publish(Event event) {
    return channel
        .publish(event)
        .whenComplete(
            (ignored, failure) -> {
              (failure == null ? context.eventsPublished : context.publishFailures).increment();
              if (failure != null && event.term() != 0) {
                unsent.add(event);
              }
              if (failure != null && !alarm.isRaised()) {
                raise(failure);
              }
            });
  }

  private void raise(Throwable failure) {
    if (!context.closed) {
      alarm.raise("is unavailable: " + Futures.unwrap(failure).getMessage());
    }
  }

  void tick(boolean redisIsSilent) {
    replayIfNeeded();
    long now = context.clock.now();
    long interval = redisIsSilent || alarm.isRaised() ? URGENT_PROBE_MILLIS : ROUTINE_PROBE_MILLIS;
    if (delivering && now - probedAt >= interval && probing.compareAndSet(false, true)) {
      probedAt = now;
      channel
          .catchUp()
          .whenComplete(
              (ignored, failure) -> {
                answered(now, failure);
                probing.set(false);
              });
    }
  }

  private void answered(long askedAt, @Nullable Throwable failure) {
    if (failure == null) {
      heardAt = Math.max(heardAt, askedAt);
      resend();
    } else {
      raise(failure);
    }
  }

  /** The bus is in service again once it has taken all that it missed. */
  private void resend() {
    if (resending.compareAndSet(false, true)) {
      Futures.all(unsent.drain().stream().map(this::publish).toList())
          .whenComplete(
              (ignored, failure) -> {
                if (failure == null) {
                  alarm.clear();
                }
                resending.set(false);
              });
    }
  }

  void replayIfNeeded() {
    long now = context.clock.now();
    if (now < retryAt || !replaying.compareAndSet(false, true)) {
      return;
    }
    Map<Follower, Integer> needs = new HashMap<>();
    for (Follower follower : context.followers) {
      int need = follower.beginReplay();
      if (need != 0) {
        needs.put(follower, need);
      }
    }
    if (needs.isEmpty() && delivering) {
      replaying.set(false);
      return;
    }
    served = needs;
    replay()
        .whenComplete(
            (result, failure) -> {
              needs.forEach((follower, need) -> follower.replayEnded(need, result));
              delivering = failure == null;
              retryAt = failure == null ? 0 : context.clock.now() + RETRY_MILLIS;
              answered(now, failure);
              replaying.set(false);
              needs.keySet().forEach(follower -> follower.rounds.request());
            });
  }

  /** Starts at the earliest checkpoint, since all shards share one reader. */
  private CompletableFuture<Bus.Replay> replay() {
    Cursor from = null;
    long lookBack = 0;
    boolean leftBehind = false;
    for (Follower follower : context.followers) {
      ShardState state = follower.state();
      Cursor checkpoint = state == null ? null : Checkpoints.parse(state.checkpoint());
      if (checkpoint != null) {
        from = from == null ? checkpoint : Checkpoints.earliest(from, checkpoint);
      } else {
        // Back to the start of the shard's epoch or, if it was never reached, of this node.
        long age = state == null ? 0 : state.checkpointAgeMillis();
        lookBack = Math.max(lookBack, age + context.clock.now() - follower.confirmedAt());
        leftBehind |= age > LOOK_BACK_MARGIN_MILLIS;
      }
    }
    // The others' checkpoints may be far ahead of a shard that has long had none.
    return channel.replay(
        from != null && leftBehind ? Checkpoints.NOWHERE : from,
        Duration.ofMillis(lookBack + LOOK_BACK_MARGIN_MILLIS));
  }

  @Override
  public void onRestart() {
    context.heardUpTo = null;
    served.forEach(Follower::replayStarted);
  }

  @Override
  public void onEvents(List<Delivery> events, Cursor next) {
    List<Event> pending = new ArrayList<>();
    for (Delivery delivery : events) {
      if (!context.isHeld(delivery.event())) {
        pending.add(delivery.event());
        context.owe(
            new Backlog.Source(next.stream(), delivery.partition(), delivery.offset()),
            delivery.event());
      }
    }
    // Before L1 is touched: the imports that its misses cause must take the checkpoint along.
    context.heardUpTo = next;
    pending.forEach(event -> context.replica.apply(event.changes(), false));
    for (Delivery delivery : events) {
      Follower home = context.homeOf(delivery.event());
      if (home != null) {
        home.heard(delivery.event());
      }
    }
    context.followers.forEach(BusLink::relieve);
  }

  /** Holds up delivery while Redis takes a long backlog, so that a large replay cannot overflow. */
  private static void relieve(Follower follower) {
    if (follower.backlog.size() > Backlog.MAX_CHANGES / 10 && follower.outage() == null) {
      follower.rounds.request().exceptionally(outage -> null).join();
    }
  }

  @Override
  public void onMalformed() {
    context.malformedEvents.increment();
  }

  @Override
  public void onBreak() {
    context.followers.forEach(Follower::needReplay);
  }

  @Override
  public void close() {
    channel.close();
  }
}
