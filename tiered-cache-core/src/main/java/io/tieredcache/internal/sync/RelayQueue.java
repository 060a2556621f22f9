package io.tieredcache.internal.sync;

import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Other nodes' changes that this node has from Redis, until the bus delivers them too. A writer may
 * die with events that it has not published yet, and this node then publishes them in its place.
 * Guarded by the follower.
 *
 * <p>The log does not name a lock's owner, so a lock goes as an invalidation. That may come before
 * the owner's commit, and so it goes again once the lock has run out.
 */
final class RelayQueue {
  private record Item(Event event, long addedAt) {}

  private final int maxChanges;
  private final Map<Place, Item> items = new LinkedHashMap<>();
  private final Map<Place, Item> locks = new LinkedHashMap<>();

  /** In both maps, where an event that is in each counts twice. */
  private int changes;

  RelayQueue(int maxChanges) {
    this.maxChanges = maxChanges;
  }

  /** Keeps an event unless the queue is full. The position still knows that the bus lacks it. */
  void add(Event event, long now) {
    Item item = new Item(event, now);
    addTo(items, item);
    if (hasLock(event)) {
      addTo(locks, item);
    }
  }

  private void addTo(Map<Place, Item> queue, Item item) {
    int size = item.event.changes().size();
    if (changes + size <= maxChanges && queue.putIfAbsent(placeOf(item.event), item) == null) {
      changes += size;
    }
  }

  /** Takes an event that is on the bus, perhaps with invalidations in place of its locks. */
  void remove(Event event, long now) {
    Place place = placeOf(event);
    removeFrom(items, place);
    Item lock = locks.get(place);
    if (lock != null && (hasLock(event) || lock.addedAt < now - Command.LOCK_MILLIS)) {
      removeFrom(locks, place);
    }
  }

  private void removeFrom(Map<Place, Item> queue, Place place) {
    Item item = queue.remove(place);
    if (item != null) {
      changes -= item.event.changes().size();
    }
  }

  List<Event> all() {
    return items.values().stream().map(Item::event).toList();
  }

  List<Event> takeAddedBefore(long time, long now) {
    List<Event> due =
        Stream.concat(
                addedBefore(items, time),
                addedBefore(locks, Math.min(time, now - Command.LOCK_MILLIS)))
            .distinct()
            .map(ResendQueue::withoutLocks)
            .toList();
    due.forEach(event -> remove(event, now));
    return due;
  }

  private static Stream<Event> addedBefore(Map<Place, Item> queue, long time) {
    return queue.values().stream().takeWhile(item -> item.addedAt < time).map(Item::event);
  }

  private static boolean hasLock(Event event) {
    for (Change change : event.changes()) {
      if (change.kind() == Change.Kind.LOCK) {
        return true;
      }
    }
    return false;
  }

  private static Place placeOf(Event event) {
    return new Place(event.term(), event.number());
  }
}
