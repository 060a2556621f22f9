package io.tieredcache.internal.sync;

import io.tieredcache.ManagerStats;
import io.tieredcache.internal.store.LoggedStore;
import io.tieredcache.internal.store.ShardState;
import io.tieredcache.internal.store.SharedTier;
import io.tieredcache.internal.util.Clock;
import io.tieredcache.internal.util.Text;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** What the parts of one node's synchronization share. */
final class SyncContext {
  final String subject;
  final LoggedStore store;
  final Replica replica;
  final Clock clock;
  final Executor background;
  final SyncSettings settings;
  final List<Follower> followers = new ArrayList<>();

  final LongAdder eventsPublished = new LongAdder();
  final LongAdder publishFailures = new LongAdder();
  final LongAdder eventsApplied = new LongAdder();
  final LongAdder eventLagMillis = new LongAdder();
  final LongAdder malformedEvents = new LongAdder();
  final LongAdder repairs = new LongAdder();
  final LongAdder imports = new LongAdder();
  final LongAdder localFlushes = new LongAdder();

  /** The place on the bus before which each event is held by Redis or noted in a backlog. */
  volatile Bus.@Nullable Cursor heardUpTo;

  volatile Runnable afterRound = () -> {};
  volatile boolean closed;

  SyncContext(
      LoggedStore store, Replica replica, Clock clock, Executor background, SyncSettings settings) {
    this.subject = "namespace " + Text.quote(settings.namespace());
    this.store = store;
    this.replica = replica;
    this.clock = clock;
    this.background = background;
    this.settings = settings;
  }

  /** Returns the follower of the shard that an event claims to come from, if there is one. */
  @Nullable Follower homeOf(Event event) {
    boolean numbered = event.term() != 0 && event.shard() >= 0 && event.shard() < followers.size();
    return numbered ? followers.get(event.shard()) : null;
  }

  /** Returns whether this site's Redis was holding the event's changes when it was last polled. */
  boolean isHeld(Event event) {
    Follower home = homeOf(event);
    ShardState state = home == null ? null : home.state();
    return state != null && state.holds(event);
  }

  /** Notes an event that Redis lacks in the backlogs of the shards that it touches. */
  void owe(Backlog.Source source, Event event) {
    Map<Follower, List<Change>> byShard = new HashMap<>();
    for (Change change : event.changes()) {
      String key = change.key();
      if (!change.cache().equals(SharedTier.INTERNAL_CACHE)) {
        for (Follower follower : key == null ? followers : List.of(followerOf(key))) {
          byShard.computeIfAbsent(follower, unused -> new ArrayList<>()).add(change);
        }
      }
    }
    byShard.forEach((follower, changes) -> follower.owe(source, event, changes));
  }

  private Follower followerOf(String key) {
    return followers.get(store.shardOf(key));
  }

  ManagerStats stats() {
    return new ManagerStats(
        store.requests(),
        store.failures(),
        eventsPublished.sum(),
        publishFailures.sum(),
        eventsApplied.sum(),
        Duration.ofMillis(eventLagMillis.sum()),
        malformedEvents.sum(),
        repairs.sum(),
        imports.sum(),
        localFlushes.sum());
  }
}
