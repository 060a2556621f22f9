package io.tieredcache.internal.sync;

import io.tieredcache.internal.l2.SharedTier;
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
 * <p>Past the bound, a clear stands in for the keys of the caches that weigh the most. The clears
 * of one term ride on the highest number that they replace, so a Redis which holds that is not
 * cleared.
 */
final class Unsent {
  /** A numbered event up to this weight fits a record of the bus, however its keys are escaped. */
  private static final long MAX_EVENT_WEIGHT = 128 << 10;

  private static final long CHANGE_WEIGHT = 128;

  private record Numbering(int shard, long term) {}

  private final long maxWeight;
  private final List<Event> events = new ArrayList<>();
  private final Map<Numbering, Event> standIns = new LinkedHashMap<>();
  private long weight;

  Unsent(long maxWeight) {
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
      cleared.addAll(heaviestCaches(weight - maxWeight / 2, cleared));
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
                .filter(c -> !(isCleared.test(c.cache()) && isInternal(c)))
                .map(c -> isCleared.test(c.cache()) ? clearOf(c) : c));
    if (!kept.changes().stream().allMatch(change -> isCleared.test(change.cache()))) {
      events.add(kept);
      weight += weightOf(kept);
    } else if (!kept.changes().isEmpty()) {
      standIns.merge(new Numbering(event.shard(), event.term()), kept, Unsent::merge);
    }
  }

  private static Event merge(Event a, Event b) {
    return with(
        a.number() > b.number() ? a : b, Stream.concat(a.changes().stream(), b.changes().stream()));
  }

  private Set<String> heaviestCaches(long excess, Set<String> except) {
    Map<String, Long> weights = new LinkedHashMap<>();
    for (Event event : events) {
      event.changes().forEach(change -> weights.merge(change.cache(), weightOf(change), Long::sum));
    }
    weights.keySet().removeAll(except);
    Set<String> heaviest = new HashSet<>();
    for (Map.Entry<String, Long> cache : sortedDownwards(weights)) {
      if (excess > 0) {
        heaviest.add(cache.getKey());
        excess -= cache.getValue();
      }
    }
    return heaviest;
  }

  private static List<Map.Entry<String, Long>> sortedDownwards(Map<String, Long> weights) {
    return weights.entrySet().stream()
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
        .toList();
  }

  boolean isEmpty() {
    return events.isEmpty() && standIns.isEmpty();
  }

  List<Event> all() {
    return Stream.concat(standIns.values().stream(), events.stream()).toList();
  }

  void clear() {
    events.clear();
    standIns.clear();
    weight = 0;
  }

  private static long weightOf(Event event) {
    return event.changes().stream().mapToLong(Unsent::weightOf).sum();
  }

  private static long weightOf(Change change) {
    String key = change.key();
    return CHANGE_WEIGHT + (key == null ? 0 : key.length());
  }

  private static boolean isInternal(Change change) {
    return change.cache().equals(SharedTier.INTERNAL_CACHE);
  }

  private static Change clearOf(Change change) {
    return new Change(Kind.INVALIDATE, change.cache(), null);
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
