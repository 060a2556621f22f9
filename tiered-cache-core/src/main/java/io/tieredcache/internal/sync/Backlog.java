package io.tieredcache.internal.sync;

import com.google.common.collect.Lists;
import io.tieredcache.internal.store.LoggedStore;
import io.tieredcache.internal.store.Name;
import io.tieredcache.internal.store.Op;
import io.tieredcache.internal.store.ShardState;
import io.tieredcache.spi.Bus.Cursor;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The changes that this node knows of and a shard lacks: made while Redis was unreachable, at
 * another site, by an outside producer, or lost in a failover. Until one is imported, the node does
 * not use the shard for its key. Guarded by the follower, except for {@link #blocks}.
 */
final class Backlog {
  static final int MAX_CHANGES = 200_000;

  /** Where an event came from: a place on the bus, or this node, under an id. */
  record Source(String stream, int partition, long offset) {
    static Source local(long id) {
      return new Source("", -1, id);
    }

    boolean isLocal() {
      return partition < 0;
    }
  }

  /** One record of the bus can carry many events, and one event more changes than a batch. */
  private record Id(Source source, long term, long number, int part) {}

  private record Item(Id id, Event event, List<Change> changes) {}

  /** Changes to import at once, and the checkpoint that is reached with them. */
  static final class Plan {
    private final List<Item> items = new ArrayList<>();
    final List<Change> changes = new ArrayList<>();

    /** The changes that came from the bus, rather than from this node. */
    final List<Change> heard = new ArrayList<>();

    /** Events from the bus that the shard turned out to hold. */
    final List<Event> held = new ArrayList<>();

    String checkpoint = "";
    boolean takesAll;
  }

  private final Map<Id, Item> items = new LinkedHashMap<>();
  private final Map<Name, Integer> names = new ConcurrentHashMap<>();
  private final AtomicInteger size = new AtomicInteger();

  int size() {
    return size.get();
  }

  boolean blocks(Op op) {
    return size() > 0
        && (op.key == null
            || names.containsKey(new Name(op.cache, op.key))
            || names.containsKey(new Name(op.cache, null)));
  }

  void add(Source source, Event event, List<Change> changes) {
    int part = 0;
    for (List<Change> slice : Lists.partition(changes, LoggedStore.MAX_BATCH)) {
      Id id;
      Item same;
      do {
        id = new Id(source, event.term(), event.number(), part++);
        same = items.get(id);
      } while (same != null && !same.changes().equals(slice));
      if (same == null) {
        items.put(id, new Item(id, event, slice));
        count(slice, 1);
      }
    }
    if (!source.isLocal()) {
      // This node's own event has come back, so the copy that it kept is no longer needed.
      remove(new Id(Source.local(event.number()), event.term(), event.number(), 0), changes);
    }
  }

  private void remove(Id id, List<Change> expected) {
    Item item = items.get(id);
    if (item != null && item.changes().equals(expected)) {
      items.remove(id);
      count(item.changes(), -1);
    }
  }

  private void count(List<Change> changes, int step) {
    for (Change change : changes) {
      names.merge(
          new Name(change.cache(), change.key()), step, (a, b) -> a + b == 0 ? null : a + b);
    }
    size.addAndGet(step * changes.size());
  }

  void clear() {
    items.clear();
    names.clear();
    size.set(0);
  }

  /**
   * Forgets what the shard turns out to hold, and picks the next changes to import.
   *
   * @param heardUpTo how far the checkpoint may advance, or null if it must stay
   */
  Plan plan(ShardState state, Predicate<Event> isHeld, @Nullable Cursor heardUpTo) {
    Cursor checkpoint = Checkpoints.parse(state.checkpoint());
    Plan plan = new Plan();
    Map<Integer, Long> firstLeft = new HashMap<>();
    plan.takesAll = true;
    for (Iterator<Item> all = items.values().iterator(); all.hasNext(); ) {
      Item item = all.next();
      Source source = item.id().source();
      if (isHeld.test(item.event()) || isBefore(source, checkpoint)) {
        all.remove();
        if (!source.isLocal()) {
          plan.held.add(item.event());
        }
        count(item.changes(), -1);
      } else if (plan.takesAll
          && plan.changes.size() + item.changes().size() <= LoggedStore.MAX_BATCH) {
        plan.items.add(item);
        plan.changes.addAll(item.changes());
        plan.heard.addAll(source.isLocal() ? List.of() : item.changes());
      } else {
        plan.takesAll = false;
        firstLeft.merge(source.partition(), source.offset(), Math::min);
      }
    }
    plan.checkpoint =
        heardUpTo == null
            ? state.checkpoint()
            : Checkpoints.format(advance(checkpoint, heardUpTo, firstLeft));
    return plan;
  }

  private static boolean isBefore(Source source, @Nullable Cursor checkpoint) {
    return !source.isLocal()
        && source.offset() < Checkpoints.offset(checkpoint, source.stream(), source.partition());
  }

  private static Cursor advance(@Nullable Cursor from, Cursor heard, Map<Integer, Long> firstLeft) {
    List<Long> offsets = new ArrayList<>();
    for (int partition = 0; partition < heard.offsets().size(); partition++) {
      long reached =
          Math.min(
              heard.offsets().get(partition), firstLeft.getOrDefault(partition, Long.MAX_VALUE));
      offsets.add(Math.max(reached, Checkpoints.offset(from, heard.stream(), partition)));
    }
    return new Cursor(heard.stream(), offsets);
  }

  void imported(Plan plan) {
    plan.items.forEach(item -> remove(item.id(), item.changes()));
  }
}
