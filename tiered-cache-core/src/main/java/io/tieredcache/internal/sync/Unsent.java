package io.tieredcache.internal.sync;

import io.tieredcache.internal.store.SharedTier;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Numbered events that the bus did not take. This site has them in its log, but other sites and a
 * replay after a failover can learn of them only on the bus, so they are sent again.
 *
 * <p>Past the bound, whole caches stand in for the oldest events' keys. They ride on a numbered
 * event, so the site that holds that number is not cleared.
 */
final class Unsent {
  static final long MAX_WEIGHT = 16 << 20;

  /** An event up to this weight fits a record of the bus, however its keys are escaped. */
  private static final long MAX_EVENT_WEIGHT = 128 << 10;

  private static final int CHANGE_WEIGHT = 128;

  private final Deque<Event> events = new ArrayDeque<>();
  private final Set<Change> standIns = new LinkedHashSet<>();
  private long weight;

  synchronized void add(Event event) {
    Event kept = weightOf(event) > MAX_EVENT_WEIGHT ? with(event, wholeCaches(event)) : event;
    if (!kept.changes().isEmpty()) {
      events.add(kept);
      weight += weightOf(kept);
    }
    while (weight > MAX_WEIGHT) {
      Event oldest = events.remove();
      weight -= weightOf(oldest);
      standIns.addAll(wholeCaches(oldest));
    }
  }

  synchronized List<Event> drain() {
    if (!standIns.isEmpty()) {
      Event oldest = events.remove();
      standIns.addAll(oldest.changes());
      events.addFirst(with(oldest, List.copyOf(standIns)));
      standIns.clear();
    }
    List<Event> all = new ArrayList<>(events);
    events.clear();
    weight = 0;
    return all;
  }

  private static long weightOf(Event event) {
    return event.changes().stream()
        .mapToLong(change -> CHANGE_WEIGHT + (change.key() == null ? 0 : change.key().length()))
        .sum();
  }

  private static List<Change> wholeCaches(Event event) {
    return event.changes().stream()
        .map(Change::cache)
        .distinct()
        .filter(cache -> !cache.equals(SharedTier.INTERNAL_CACHE))
        .map(cache -> new Change(Change.Kind.INVALIDATE, cache, null))
        .toList();
  }

  private static Event with(Event event, List<Change> changes) {
    return new Event(event.shard(), event.term(), event.number(), event.sentAtMillis(), changes);
  }
}
