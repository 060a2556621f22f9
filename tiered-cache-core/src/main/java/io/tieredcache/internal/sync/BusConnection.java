package io.tieredcache.internal.sync;

import io.tieredcache.Health;
import io.tieredcache.internal.runtime.Alarm;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.spi.Bus;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A node's end of the bus: it starts replays, probes the bus, and sends what the bus lacks. */
final class BusConnection implements AutoCloseable {
  private static final long RETRY_MILLIS = 1_000;
  private static final long URGENT_PROBE_MILLIS = 400;
  private static final long ROUTINE_PROBE_MILLIS = 5_000;

  /** A living writer gets its event through within this time, if the bus works. */
  private static final long RELAY_MILLIS = 5_000;

  /** How long a commit waits for the bus to take its locks. */
  private static final long HAND_OVER_MILLIS = 500;

  final Publisher publisher;
  final Alarm alarm;

  private final ShardSet shards;
  private final BusReader reader;
  private final BusPace pace;
  private final Clock clock;
  private final Bus.Channel channel;
  private final AtomicBoolean replaying = new AtomicBoolean();
  private final AtomicBoolean probing = new AtomicBoolean();
  private final AtomicBoolean resending = new AtomicBoolean();

  private volatile boolean delivering;
  private volatile boolean closed;

  /** The hand-over that last ran out of time. Until the bus has answered it, nobody waits. */
  private volatile CompletableFuture<Void> overdueHandOver = Futures.done();

  private volatile long retryAt;
  private volatile long probedAt;
  private volatile long caughtUpAt;
  private volatile long failedAt;

  BusConnection(
      Bus bus,
      ShardSet shards,
      BusReader reader,
      BusPace pace,
      Clock clock,
      SyncCounters counters,
      SyncSettings settings) {
    this.shards = shards;
    this.reader = reader;
    this.pace = pace;
    this.clock = clock;
    alarm = new Alarm(Health.Part.BUS, "The bus of " + settings.subject());
    channel = bus.open(settings.namespace(), reader);
    publisher =
        new Publisher(channel, pace, settings.limits().unsentBytes(), counters, this::onFailure);
  }

  /** Returns the last moment up to which this node is known to have read the bus. */
  long caughtUpAt() {
    return caughtUpAt;
  }

  void tick() {
    relay(Long.MIN_VALUE); // Only what cannot wait, after a failover.
    publisher.tick();
    replayIfNeeded();
    for (FollowedShard shard : shards.all()) {
      if (shard.follower().hasMissedMessage()) {
        pace.dependOnWriters();
      }
    }
    if (!replaying.get()) {
      pace.requestIfDue(publisher);
    }
    probeIfDue();
  }

  /** Probes often while the bus is down, and while it must confirm L1 because Redis is silent. */
  private void probeIfDue() {
    boolean redisIsSilent = shards.all().stream().anyMatch(shard -> shard.poller().isOverdue());
    long now = clock.now();
    long interval = redisIsSilent || alarm.isRaised() ? URGENT_PROBE_MILLIS : ROUTINE_PROBE_MILLIS;
    if (delivering && now - probedAt >= interval && probing.compareAndSet(false, true)) {
      probedAt = now;
      channel
          .catchUp()
          .whenComplete(
              (ignored, failure) -> {
                onAnswer(now, failure);
                probing.set(false);
              });
    }
  }

  private void onFailure(Throwable failure) {
    failedAt = clock.now();
    if (!closed) {
      alarm.raise("is unavailable: " + Text.reasonOf(Futures.unwrap(failure)));
    }
  }

  private void onAnswer(long askedAt, @Nullable Throwable failure) {
    if (failure == null) {
      caughtUpAt = Math.max(caughtUpAt, askedAt);
      // After an outage, the writers first get the time to send their events again.
      if (askedAt - failedAt > RELAY_MILLIS) {
        relay(askedAt - RELAY_MILLIS);
      }
      resend();
    } else {
      onFailure(failure);
    }
  }

  /** Publishes other nodes' changes that the bus has never delivered, since they may have died. */
  private void relay(long appliedBefore) {
    for (FollowedShard shard : shards.all()) {
      shard.follower().takeUndelivered(appliedBefore).forEach(publisher::publish);
    }
  }

  /** The bus is in service again once it has taken all that it missed. */
  private void resend() {
    if (resending.compareAndSet(false, true)) {
      publisher
          .resend()
          .whenComplete(
              (ignored, failure) -> {
                if (!publisher.hasRefusedEvents()) {
                  alarm.clear();
                }
                resending.set(false);
              });
    }
  }

  void replayIfNeeded() {
    long now = clock.now();
    if (now < retryAt || !replaying.compareAndSet(false, true)) {
      return;
    }
    List<FollowedShard> all = shards.all();
    int[] requests = new int[all.size()];
    boolean isNeeded = !delivering;
    for (FollowedShard shard : all) {
      requests[shard.index()] = shard.follower().beginReplay();
      isNeeded |= requests[shard.index()] != 0;
    }
    if (!isNeeded) {
      replaying.set(false);
      return;
    }
    Replay replay = new Replay(all, requests, now);
    reader.expect(replay);
    replay
        .run(channel)
        .whenComplete(
            (result, failure) -> {
              replay.ended(result, reader.place());
              pace.onReplayEnded();
              delivering = failure == null;
              retryAt = failure == null ? 0 : clock.now() + RETRY_MILLIS;
              onAnswer(now, failure);
              replaying.set(false);
              replay.requestRounds();
            });
  }

  CompletableFuture<Void> awaitHandOver() {
    if (closed || alarm.isRaised() || !overdueHandOver.isDone()) {
      return Futures.done();
    }
    CompletableFuture<Void> taken = publisher.whenUnsharedTaken();
    CompletableFuture<Void> ended = taken.exceptionally(failure -> null);
    if (!ended.isDone()) {
      clock.after(
          HAND_OVER_MILLIS,
          () -> {
            if (!taken.isDone()) {
              overdueHandOver = taken;
              ended.complete(null);
            }
          });
    }
    return ended;
  }

  /**
   * Completes once this node has read all of its own events back. Does not wait for a failed bus.
   */
  CompletableFuture<Void> drain() {
    relay(Long.MAX_VALUE);
    publisher.resend();
    return delivering && !alarm.isRaised()
        ? publisher.flush().thenCompose(flushed -> channel.catchUp())
        : Futures.done();
  }

  @Override
  public void close() {
    closed = true;
    publisher.flush();
    channel.close();
  }
}
