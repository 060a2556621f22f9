package io.tieredcache.internal.sync;

import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Bus.Cursor;
import io.tieredcache.spi.Bus.Delivery;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sorts what the bus delivers: all of it drops keys from L1, and what Redis lacks is noted too. */
final class BusReader implements Bus.Subscriber {
  /** The longest that delivery is held up at a time. */
  private static final long MAX_HOLD_MILLIS = 10_000;

  private final Shards shards;
  private final Replica replica;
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
      Shards shards, Replica replica, Waiter waiter, SyncCounters counters, SyncSettings settings) {
    this.shards = shards;
    this.replica = replica;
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
    shards.all().forEach(shard -> shard.follower().heardUpTo(null));
  }

  @Override
  public void onEvents(List<Delivery> events, Cursor next) {
    if (stream != null && !stream.equals(next.stream())) {
      shards.all().forEach(shard -> shard.follower().busWasRecreated());
    }
    stream = next.stream();
    if (restarted) {
      Replay current = replay;
      mayHaveGap = current == null || !current.startedAt(next, place);
      restarted = false;
    }
    List<Event> pending = notePending(events, next.stream());
    if (!mayHaveGap) {
      place = next;
      // Before L1 is touched: the imports that its misses cause must take the checkpoint along.
      shards.all().forEach(shard -> shard.follower().heardUpTo(next));
    }
    pending.forEach(event -> replica.apply(event.changes(), false));
    for (Delivery delivery : events) {
      FollowedShard home = shards.homeOf(delivery.event());
      if (home != null) {
        home.follower().heard(delivery.event());
      }
    }
    shards.all().forEach(this::awaitImports);
  }

  /** Adds the events that this site's Redis lacks to the backlogs, and returns them. */
  private List<Event> notePending(List<Delivery> events, String inStream) {
    List<Event> pending = new ArrayList<>();
    for (Delivery delivery : events) {
      if (!shards.isHeld(delivery.event())) {
        Event event = withAllSpellings(delivery.event());
        pending.add(event);
        shards.addToBacklogs(
            new Backlog.Source(inStream, delivery.partition(), delivery.offset()), event);
      }
    }
    return pending;
  }

  /** An outside producer, whose events have neither term nor id, does not know a key's type. */
  private Event withAllSpellings(Event event) {
    if (event.term() != 0 || event.number() != 0) {
      return event;
    }
    List<Change> changes = new ArrayList<>();
    event.changes().forEach(change -> changes.addAll(replica.spellingsOf(change)));
    return new Event(event.shard(), 0, 0, event.sentAtMillis(), changes);
  }

  /** Holds up delivery while Redis takes a long backlog, so that a large replay cannot overflow. */
  private void awaitImports(FollowedShard shard) {
    if (shard.follower().backlog.size() > longBacklog && !shard.circuit().isOpen()) {
      waiter.await(shard.poller().requestRound(), MAX_HOLD_MILLIS);
    }
  }

  @Override
  public void onMalformed() {
    counters.malformedEvents.increment();
  }

  @Override
  public void onBreak() {
    shards.all().forEach(shard -> shard.follower().needReplay());
  }
}
