package io.tieredcache.internal.sync;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.ShardState;
import io.tieredcache.internal.l2.Store;
import io.tieredcache.internal.runtime.Tokens;
import io.tieredcache.spi.Bus.Cursor;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The changes that this node knows of and a shard lacks: made while Redis was unreachable, at
 * another site, by an outside producer, or lost in a failover. Until one is imported, the node does
 * not use the shard for its key.
 *
 * <p>Guarded by the follower, except for {@link #size}, {@link #blocks} and {@link #awaitsReplay}.
 * Those take no lock, so a replacement is always counted before the change that it replaces is
 * removed.
 */
final class Backlog {

  /** Where an event came from: a place on the bus, or this node, under an id. */
  record Source(String stream, int partition, long offset) {
    static Source local(long id) {
      return new Source("", -1, id);
    }

    boolean isLocal() {
      return partition < 0;
    }
  }

  /** The source alone is not unique: a record has many events, and an event may have many items. */
  private record Id(Source source, long term, long number, int part) {}

  /** At most one batch of changes. It is foreign if they came from the bus, or replace such. */
  private record Item(Id id, Event event, List<Change> changes, boolean isForeign) {}

  /** Changes that are dropped together when there are too many. */
  private record Group(String cache, boolean isLocal) {}

  /** Changes to import at once, and the checkpoint that is reached with them. */
  static final class Plan {
    private final List<Item> items = new ArrayList<>();
    final List<Change> changes = new ArrayList<>();

    /** The changes that came from the bus, rather than from this node. */
    final List<Change> foreign = new ArrayList<>();

    /** Events from the bus that the shard turned out to hold. */
    final List<Event> alreadyInRedis = new ArrayList<>();

    String checkpoint = "";

    /** Whether the backlog is empty once these changes are imported. */
    boolean takesAll;
  }

  private final Map<Id, Item> items = new LinkedHashMap<>();
  private final ChangeCounter names = new ChangeCounter();

  /** The caches whose changes were dropped, because the bus can deliver them again. */
  private final Set<String> leftToReplay = ConcurrentHashMap.newKeySet();

  /**
   * The stream that a replay would read. Events of an earlier one count as local, since they are
   * gone.
   */
  private @Nullable String stream;

  int size() {
    return names.total();
  }

  boolean blocks(Command command) {
    return names.overlaps(command);
  }

  boolean awaitsReplay(String cache) {
    return leftToReplay.contains(cache);
  }

  boolean awaitsReplay() {
    return !leftToReplay.isEmpty();
  }

  void add(Source source, Event event, List<Change> changes) {
    add(source, event, changes, !source.isLocal());
    if (!source.isLocal()) {
      stream = source.stream();
      // This node's own event has come back, so the copy that it kept is no longer needed.
      remove(new Id(Source.local(event.number()), event.term(), event.number(), 0), changes);
    }
  }

  private void add(Source source, Event event, List<Change> changes, boolean isForeign) {
    // Only the numbering is kept, so that dropping changes frees their memory.
    Event numbering = new Event(event.shard(), event.term(), event.number(), 0, List.of());
    int part = 0;
    for (List<Change> slice : Lists.partition(changes, Store.MAX_BATCH)) {
      Id id;
      Item same;
      do {
        id = new Id(source, event.term(), event.number(), part++);
        same = items.get(id);
      } while (same != null && !same.changes().equals(slice));
      if (same == null) {
        items.put(id, new Item(id, numbering, List.copyOf(slice), isForeign));
        count(slice, 1);
      }
    }
  }

  private void addClear(String cache, boolean isForeign) {
    long id = Tokens.next();
    List<Change> clear = List.of(new Change(Change.Kind.INVALIDATE, cache, null));
    add(Source.local(id), new Event(0, 0, id, 0, clear), clear, isForeign);
  }

  private void remove(Id id, List<Change> expected) {
    Item item = items.get(id);
    if (item != null && item.changes().equals(expected)) {
      items.remove(id);
      count(item.changes(), -1);
    }
  }

  private void count(List<Change> changes, int step) {
    changes.forEach(change -> names.add(change.cache(), change.key(), step));
  }

  /**
   * Drops the changes of the caches that have the most, until the rest fits. Such a cache is left
   * to a replay if that may bring them back, and is otherwise to be cleared.
   *
   * @return whether a replay is needed
   */
  boolean shrinkTo(int target, boolean mayReplay) {
    List<Item> before = List.copyOf(items.values());
    Multiset<Group> sizes = LinkedHashMultiset.create();
    before.forEach(item -> item.changes().forEach(change -> sizes.add(groupOf(item, change))));
    Set<Group> dropped = largest(sizes, size() - target, 1);
    boolean needsReplay = false;
    for (Group group : dropped) {
      if (group.isLocal || !mayReplay) {
        addClear(group.cache, !group.isLocal);
      } else {
        leaveToReplay(group.cache);
        needsReplay = true;
      }
    }
    for (Item item : before) {
      keepOnly(item, change -> !dropped.contains(groupOf(item, change)));
    }
    return needsReplay;
  }

  /**
   * Picks the largest elements, until dropping them would remove the excess.
   *
   * @param substitute the size of what takes the place of each
   */
  static <T> Set<T> largest(Multiset<T> sizes, long excess, int substitute) {
    Set<T> largest = new LinkedHashSet<>();
    for (Multiset.Entry<T> each : Multisets.copyHighestCountFirst(sizes).entrySet()) {
      if (excess > 0) {
        largest.add(each.getElement());
        excess -= each.getCount() - substitute;
      }
    }
    return largest;
  }

  private Group groupOf(Item item, Change change) {
    return new Group(change.cache(), !item.id().source().stream().equals(stream));
  }

  private void keepOnly(Item item, Predicate<Change> wanted) {
    List<Change> kept = item.changes().stream().filter(wanted).toList();
    count(item.changes().stream().filter(wanted.negate()).toList(), -1);
    if (kept.isEmpty()) {
      items.remove(item.id());
    } else {
      items.put(item.id(), new Item(item.id(), item.event(), kept, item.isForeign()));
    }
  }

  private void leaveToReplay(String cache) {
    if (leftToReplay.add(cache)) {
      names.add(cache, null, 1);
    }
  }

  /** Releases the caches that awaited a replay. If it may have missed changes, they are cleared. */
  void replayEnded(boolean wasComplete) {
    for (String cache : leftToReplay) {
      if (!wasComplete) {
        addClear(cache, true);
      }
      names.add(cache, null, -1);
    }
    leftToReplay.clear();
  }

  void onBusRecreated() {
    stream = null;
    replayEnded(false);
  }

  void clear() {
    replayEnded(true);
    items.values().forEach(item -> count(item.changes(), -1));
    items.clear();
  }

  /** Adds the changes that concern another shard to its backlog. */
  void copyTo(Backlog other, Predicate<Change> concernsIt) {
    other.stream = stream;
    leftToReplay.forEach(other::leaveToReplay);
    for (Item item : items.values()) {
      List<Change> changes = item.changes().stream().filter(concernsIt).toList();
      other.add(item.id().source(), item.event(), changes, item.isForeign());
    }
  }

  void keepOnly(Predicate<Change> wanted) {
    List.copyOf(items.values()).forEach(item -> keepOnly(item, wanted));
  }

  /**
   * Forgets what the shard turns out to hold, and picks the next changes to import.
   *
   * @param readUpTo how far the checkpoint may advance, or null if it must stay
   */
  Plan plan(ShardState state, Predicate<Event> isInRedis, @Nullable Cursor readUpTo) {
    Cursor checkpoint = items.isEmpty() ? null : Checkpoint.parse(state.checkpoint());
    Plan plan = new Plan();
    Map<Integer, Long> firstLeft = new HashMap<>();
    boolean leavesForeignClear = false;
    for (Iterator<Item> all = items.values().iterator(); all.hasNext(); ) {
      Item item = all.next();
      Source source = item.id().source();
      if (isInRedis.test(item.event()) || isBefore(source, checkpoint)) {
        all.remove();
        if (!source.isLocal()) {
          plan.alreadyInRedis.add(item.event());
        }
        count(item.changes(), -1);
      } else if (firstLeft.isEmpty()
          && plan.changes.size() + item.changes().size() <= Store.MAX_BATCH) {
        plan.items.add(item);
        plan.changes.addAll(item.changes());
        plan.foreign.addAll(item.isForeign() ? item.changes() : List.of());
      } else {
        firstLeft.merge(source.partition(), source.offset(), Math::min);
        // A clear that replaced foreign changes has no offset, so the checkpoint must not move.
        leavesForeignClear |= source.isLocal() && item.isForeign();
      }
    }
    plan.takesAll = firstLeft.isEmpty() && !awaitsReplay();
    plan.checkpoint =
        readUpTo == null || leavesForeignClear
            ? state.checkpoint()
            : Checkpoint.advance(state.checkpoint(), readUpTo, firstLeft);
    return plan;
  }

  private static boolean isBefore(Source source, @Nullable Cursor checkpoint) {
    return !source.isLocal()
        && source.offset() < Checkpoint.offset(checkpoint, source.stream(), source.partition());
  }

  /** Returns whether a plan has changes that the bus delivered before it lost its past. */
  boolean hasChangesOfEarlierStream(Plan plan) {
    return plan.items.stream()
        .map(item -> item.id().source())
        .anyMatch(source -> !source.isLocal() && !source.stream().equals(stream));
  }

  void imported(Plan plan) {
    plan.items.forEach(item -> remove(item.id(), item.changes()));
  }
}
