package io.tieredcache.internal.audit;

import io.tieredcache.internal.l2.ChangeFeed;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.Reply;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Dates the change log, whose entries bear no time. Every second it notes how far this node has
 * come, so that a higher number is known to be a later change.
 */
final class LogTimeline {
  private static final long STEP_MILLIS = 1_000;
  private static final int MAX_STEPS = 600;

  private final ChangeFeed feed;

  /** By time, the places that include every change made before it. */
  private final NavigableMap<Long, List<Place>> places = new TreeMap<>();

  LogTimeline(ChangeFeed feed) {
    this.feed = feed;
  }

  synchronized void tick() {
    long confirmedAt = feed.confirmedAt();
    if (places.isEmpty() || confirmedAt >= places.lastKey() + STEP_MILLIS) {
      places.put(confirmedAt, feed.places());
    }
    if (places.size() > MAX_STEPS) {
      places.pollFirstEntry();
    }
  }

  /**
   * Returns a number that no change made by this time exceeds, in the shard and term of a reply. It
   * allows a step for the error in an entry's time.
   */
  synchronized long latestChangeBy(long time, Reply.Moment moment) {
    return places.tailMap(time + STEP_MILLIS).values().stream()
        .filter(shards -> moment.shard() < shards.size())
        .map(shards -> shards.get(moment.shard()))
        .filter(place -> place.term() == moment.term())
        .mapToLong(Place::number)
        .findFirst()
        .orElse(Long.MAX_VALUE);
  }
}
