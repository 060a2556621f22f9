package io.tieredcache.internal.sync;

import io.tieredcache.ManagerStats.Count;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Bus.Cursor;
import io.tieredcache.spi.Bus.Delivery;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Applies what the bus delivers to L1, and adds the events that Redis lacks to the backlogs. */
final class BusReader implements Bus.Subscriber {
  /** The longest that delivery is held up at a time. */
  private static final long MAX_HOLD_MILLIS = 10_000;

  private final ShardSet shards;
  private final LocalState local;
  private final BusPace pace;
  private final Waiter waiter;
  private final SyncCounters counters;
  private final int longBacklog;

  private volatile @Nullable Replay replay;

  /** The place up to which delivery had no gap. */
  private volatile @Nullable Cursor place;

  // Used by the bus's thread alone.
  private @Nullable String stream;
  private boolean restarted;
  private boolean mayHaveGap;

  BusReader(
      ShardSet shards,
      LocalState local,
      BusPace pace,
      Waiter waiter,
      SyncCounters counters,
      SyncSettings settings) {
    this.shards = shards;
    this.local = local;
    this.pace = pace;
    this.waiter = waiter;
    this.counters = counters;
    this.longBacklog = settings.limits().backlogChanges() / 10;
  }

  /** Names the replay for which delivery will start over next. */
  void expect(Replay next) {
    replay = next;
  }

  @Nullable Cursor place() {
    return place;
  }

  @Override
  public void onRestart() {
    restarted = true;
    shards.all().forEach(shard -> shard.follower().readUpTo(null));
  }

  @Override
  public void onEvents(List<Delivery> events, Cursor next) {
    if (stream != null && !stream.equals(next.stream())) {
      shards.all().forEach(shard -> shard.follower().onBusRecreated());
    }
    stream = next.stream();
    if (restarted) {
      Replay current = replay;
      mayHaveGap = current == null || !current.startedAt(next, place);
      restarted = false;
    }
    List<Event> missing = addToBacklogs(events, next.stream());
    if (!mayHaveGap) {
      place = next;
      // Dropping keys from L1 causes misses and so imports, which should move the checkpoint too.
      shards.all().forEach(shard -> shard.follower().readUpTo(next));
    }
    missing.forEach(event -> local.apply(event.changes(), false));
    for (Delivery delivery : events) {
      FollowedShard source = shards.sourceOf(delivery.event());
      if (source != null && source.follower().onBusEvent(delivery.event())) {
        pace.readUrgentlyForAMoment();
      }
    }
    shards.all().forEach(this::awaitImports);
  }

  /** Adds the events that this site's Redis lacks to the backlogs, and returns them. */
  private List<Event> addToBacklogs(List<Delivery> events, String inStream) {
    List<Event> missing = new ArrayList<>();
    for (Delivery delivery : events) {
      if (!shards.isInRedis(delivery.event())) {
        Event event = withAllSpellings(delivery.event());
        pace.onEventMissingFromRedis(event);
        missing.add(event);
        shards.addToBacklogs(
            new Backlog.Source(inStream, delivery.partition(), delivery.offset()), event);
      }
    }
    return missing;
  }

  /** An outside producer, whose events have neither term nor id, does not know a key's type. */
  private Event withAllSpellings(Event event) {
    if (event.term() != 0 || event.number() != 0) {
      return event;
    }
    List<Change> changes = new ArrayList<>();
    event.changes().forEach(change -> changes.addAll(local.spellingsOf(change)));
    return new Event(event.shard(), 0, 0, event.sentAtMillis(), changes);
  }

  /** Holds up delivery while Redis takes a long backlog, so that a large replay cannot overflow. */
  private void awaitImports(FollowedShard shard) {
    if (shard.follower().backlog.size() > longBacklog && !shard.circuit().isOpen()) {
      waiter.await(shard.poller().requestRound(), MAX_HOLD_MILLIS);
    }
  }

  @Override
  public boolean isUrgent() {
    return pace.areReadsUrgent();
  }

  @Override
  public void onMalformed() {
    counters.add(Count.MALFORMED_EVENTS, 1);
  }

  @Override
  public void onBreak() {
    shards.all().forEach(shard -> shard.follower().requestReplay());
  }
}
