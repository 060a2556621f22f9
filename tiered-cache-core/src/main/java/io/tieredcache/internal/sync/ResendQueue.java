package io.tieredcache.internal.sync;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import io.tieredcache.spi.Event;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Events that the bus did not take. Other sites, and a replay after a failover, can learn of them
 * only there, so they are sent again. Guarded by the publisher.
 *
 * <p>Past its bound, it replaces the keys of the heaviest caches by clears. The clears of one term
 * form one event, with the highest number that they replace. A Redis that has this number has all
 * the replaced changes too, so it is not cleared.
 */
final class ResendQueue {
  /** A numbered event up to this weight fits a record of the bus, however its keys are escaped. */
  private static final long MAX_EVENT_WEIGHT = 128 << 10;

  private static final int CHANGE_WEIGHT = 128;

  private record Numbering(int shard, long term) {}

  private final long maxWeight;
  private final List<Event> events = new ArrayList<>();
  private final Map<Numbering, Event> clears = new LinkedHashMap<>();
  private long weight;

  ResendQueue(long maxWeight) {
    this.maxWeight = maxWeight;
  }

  /** Returns an event that is safe to apply late: a lock might come after its own unlock. */
  static Event withoutLocks(Event event) {
    return with(
        event,
        event.changes().stream()
            .map(c -> c.kind() == Kind.LOCK ? new Change(Kind.INVALIDATE, c.cache(), c.key()) : c));
  }

  void add(Event event) {
    boolean tooLarge = event.term() != 0 && weightOf(event) > MAX_EVENT_WEIGHT;
    keep(withoutLocks(event), cache -> tooLarge);
    if (weight <= maxWeight) {
      return;
    }
    // An event that also names other caches keeps its place, so one pass may not be enough.
    Set<String> cleared = new HashSet<>();
    while (weight > maxWeight / 2) {
      cleared.addAll(Backlog.largest(weightsOfCaches(cleared), weight - maxWeight / 2, 0));
      List<Event> before = List.copyOf(events);
      events.clear();
      weight = 0;
      before.forEach(earlier -> keep(earlier, cleared::contains));
    }
  }

  private void keep(Event event, Predicate<String> isCleared) {
    Event kept =
        with(
            event,
            event.changes().stream()
                .filter(c -> !(isCleared.test(c.cache()) && c.cache().equals(L2.INTERNAL_CACHE)))
                .map(
                    c ->
                        isCleared.test(c.cache())
                            ? new Change(Kind.INVALIDATE, c.cache(), null)
                            : c));
    if (!kept.changes().stream().allMatch(change -> isCleared.test(change.cache()))) {
      events.add(kept);
      weight += weightOf(kept);
    } else if (!kept.changes().isEmpty()) {
      clears.merge(new Numbering(event.shard(), event.term()), kept, ResendQueue::merge);
    }
  }

  private static Event merge(Event a, Event b) {
    return with(
        a.number() > b.number() ? a : b, Stream.concat(a.changes().stream(), b.changes().stream()));
  }

  private Multiset<String> weightsOfCaches(Set<String> except) {
    Multiset<String> weights = LinkedHashMultiset.create();
    events.forEach(event -> event.changes().forEach(c -> weights.add(c.cache(), weightOf(c))));
    weights.removeAll(except);
    return weights;
  }

  boolean isEmpty() {
    return events.isEmpty() && clears.isEmpty();
  }

  List<Event> all() {
    return Stream.concat(clears.values().stream(), events.stream()).toList();
  }

  void clear() {
    events.clear();
    clears.clear();
    weight = 0;
  }

  private static long weightOf(Event event) {
    return event.changes().stream().mapToLong(ResendQueue::weightOf).sum();
  }

  private static int weightOf(Change change) {
    String key = change.key();
    return CHANGE_WEIGHT + (key == null ? 0 : key.length());
  }

  private static Event with(Event event, Stream<Change> changes) {
    return new Event(
        event.shard(),
        event.term(),
        event.number(),
        event.sentAtMillis(),
        changes.distinct().toList());
  }
}
