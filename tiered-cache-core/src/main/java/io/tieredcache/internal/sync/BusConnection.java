package io.tieredcache.internal.sync;

import io.tieredcache.Health;
import io.tieredcache.internal.runtime.Alarm;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.spi.Bus;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A node's end of the bus: it starts replays, probes the bus, and reports on its health. */
final class BusConnection implements AutoCloseable {
  private static final long RETRY_MILLIS = 1_000;
  private static final long URGENT_PROBE_MILLIS = 400;
  private static final long ROUTINE_PROBE_MILLIS = 5_000;

  final Publisher publisher;
  final Alarm alarm;

  private final ShardSet shards;
  private final BusReader reader;
  private final Clock clock;

  private final Bus.Channel channel;
  private final AtomicBoolean replaying = new AtomicBoolean();
  private final AtomicBoolean probing = new AtomicBoolean();
  private final AtomicBoolean resending = new AtomicBoolean();

  private volatile boolean delivering;
  private volatile boolean closed;
  private volatile long retryAt;
  private volatile long probedAt;
  private volatile long caughtUpAt;

  BusConnection(
      Bus bus,
      ShardSet shards,
      BusReader reader,
      Clock clock,
      SyncCounters counters,
      SyncSettings settings) {
    this.shards = shards;
    this.reader = reader;
    this.clock = clock;
    alarm = new Alarm(Health.Part.BUS, "The bus of " + settings.subject());
    channel = bus.open(settings.namespace(), reader);
    publisher = new Publisher(channel, settings.limits().unsentBytes(), counters, this::onFailure);
  }

  /** Returns the last moment up to which this node is known to have read the bus. */
  long caughtUpAt() {
    return caughtUpAt;
  }

  /** Probes often while the bus is down, and while it must confirm L1 because Redis is silent. */
  void tick() {
    boolean redisIsSilent = shards.all().stream().anyMatch(shard -> shard.poller().isOverdue());
    replayIfNeeded();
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
    if (!closed) {
      alarm.raise("is unavailable: " + Futures.unwrap(failure).getMessage());
    }
  }

  private void onAnswer(long askedAt, @Nullable Throwable failure) {
    if (failure == null) {
      caughtUpAt = Math.max(caughtUpAt, askedAt);
      resend();
    } else {
      onFailure(failure);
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
              delivering = failure == null;
              retryAt = failure == null ? 0 : clock.now() + RETRY_MILLIS;
              onAnswer(now, failure);
              replaying.set(false);
              replay.requestRounds();
            });
  }

  /**
   * Completes once this node has read all of its own events back. Does not wait for a failed bus.
   */
  CompletableFuture<Void> drain() {
    publisher.resend();
    return delivering && !alarm.isRaised()
        ? publisher.flush().thenCompose(flushed -> channel.catchUp())
        : Futures.done();
  }

  @Override
  public void close() {
    closed = true;
    channel.close();
  }
}
