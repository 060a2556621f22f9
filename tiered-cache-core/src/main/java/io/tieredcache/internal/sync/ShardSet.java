package io.tieredcache.internal.sync;

import io.tieredcache.StoreException;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.ShardState;
import io.tieredcache.internal.l2.Store;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A site's shards, and which of them a key or an event belongs to. */
final class ShardSet {
  private final Store store;
  private final IntFunction<FollowedShard> factory;
  private volatile List<FollowedShard> all;

  ShardSet(Store store, IntFunction<FollowedShard> factory) {
    this.store = store;
    this.factory = factory;
    all = IntStream.range(0, store.shards()).mapToObj(factory).toList();
  }

  List<FollowedShard> all() {
    return all;
  }

  FollowedShard get(int index) {
    return all.get(index);
  }

  /** The store may know of more shards a moment before {@link #split} has added them. */
  int indexOf(String key) {
    return all.size() == 1 ? 0 : store.shardOf(key);
  }

  /** Follows a store that was taken for a single server, and proves a cluster at first contact. */
  synchronized void split() {
    FollowedShard first = all.get(0);
    List<FollowedShard> grown = new ArrayList<>(List.of(first));
    for (int index = 1; index < store.shards(); index++) {
      FollowedShard added = factory.apply(index);
      first.follower().shareBacklog(added.follower(), change -> concerns(change, added.index()));
      StoreException outage = first.circuit().outage();
      if (outage != null && first.circuit().isDegraded()) {
        added.circuit().open(outage);
      }
      grown.add(added);
    }
    first.follower().keepInBacklog(change -> concerns(change, 0));
    all = List.copyOf(grown);
  }

  private boolean concerns(Change change, int index) {
    String key = change.key();
    return key == null || store.shardOf(key) == index;
  }

  /** Returns the shard that an event claims to come from, if there is one. */
  @Nullable FollowedShard sourceOf(Event event) {
    boolean numbered = event.term() != 0 && event.shard() >= 0 && event.shard() < all.size();
    return numbered ? all.get(event.shard()) : null;
  }

  /** Returns whether this site's Redis had the event's changes when it was last polled. */
  boolean isInRedis(Event event) {
    FollowedShard source = sourceOf(event);
    ShardState state = source == null ? null : source.follower().state();
    return state != null && state.holds(event);
  }

  /** Notes an event that Redis may lack in the backlogs of the shards that it touches. */
  synchronized void addToBacklogs(Backlog.Source source, Event event) {
    List<List<Change>> byShard = changesByShard(event);
    for (FollowedShard shard : all) {
      List<Change> changes = byShard.get(shard.index());
      if (!changes.isEmpty()) {
        shard.follower().addToBacklog(source, event, changes);
      }
    }
  }

  /** Returns, for each shard, the changes of an event that it would have to import. */
  List<List<Change>> changesByShard(Event event) {
    List<List<Change>> byShard = new ArrayList<>();
    all.forEach(shard -> byShard.add(new ArrayList<>()));
    for (Change change : event.changes()) {
      String key = change.key();
      if (change.cache().equals(L2.INTERNAL_CACHE)) {
        continue;
      }
      if (key == null) {
        byShard.forEach(changes -> changes.add(change));
      } else {
        byShard.get(indexOf(key)).add(change);
      }
    }
    return byShard;
  }
}
