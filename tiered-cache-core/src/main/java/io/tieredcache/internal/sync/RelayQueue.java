package io.tieredcache.internal.sync;

import io.tieredcache.internal.l2.Place;
import io.tieredcache.spi.Event;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Other nodes' changes that this node has from Redis, until the bus delivers them too. A writer may
 * die with events that it has not published yet, and this node then publishes them in its place.
 * Guarded by the follower.
 */
final class RelayQueue {
  private record Item(Event event, long addedAt) {}

  private final int maxChanges;
  private final Map<Place, Item> items = new LinkedHashMap<>();
  private int changes;

  RelayQueue(int maxChanges) {
    this.maxChanges = maxChanges;
  }

  /** Keeps an event unless the queue is full. The position still knows that the bus lacks it. */
  void add(Event event, long now) {
    if (changes + event.changes().size() <= maxChanges
        && items.putIfAbsent(placeOf(event), new Item(event, now)) == null) {
      changes += event.changes().size();
    }
  }

  void remove(Event event) {
    Item item = items.remove(placeOf(event));
    if (item != null) {
      changes -= item.event.changes().size();
    }
  }

  List<Event> all() {
    return items.values().stream().map(Item::event).toList();
  }

  List<Event> takeAddedBefore(long time) {
    List<Event> due =
        items.values().stream().takeWhile(item -> item.addedAt < time).map(Item::event).toList();
    due.forEach(this::remove);
    return due.stream().map(ResendQueue::withoutLocks).toList();
  }

  private static Place placeOf(Event event) {
    return new Place(event.term(), event.number());
  }
}
