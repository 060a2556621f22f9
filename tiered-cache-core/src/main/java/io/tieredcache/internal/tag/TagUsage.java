package io.tieredcache.internal.tag;

import io.tieredcache.adapter.Fence;
import io.tieredcache.internal.l1.RecentChanges;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Knows which of a node's caches use tags, so that the others pay nothing for them. */
public final class TagUsage {
  final RecentChanges recentChanges;

  /** The caches that have met a tag, and whether they have a function that tags every value. */
  private final Map<String, Boolean> caches = new ConcurrentHashMap<>();

  private final AtomicLong ownInvalidations = new AtomicLong();

  public TagUsage(RecentChanges recentChanges) {
    this.recentChanges = recentChanges;
  }

  /** Notes a cache that this node has built, or is about to read or write with tags. */
  void add(String cache, boolean tagsEveryValue) {
    if (!caches.containsKey(cache) || tagsEveryValue) {
      caches.merge(cache, tagsEveryValue, Boolean::logicalOr);
    }
  }

  void remove(String cache) {
    caches.remove(cache);
  }

  public boolean isUsedBy(String cache) {
    return caches.containsKey(cache);
  }

  boolean tagsEveryValue(String cache) {
    return caches.getOrDefault(cache, false);
  }

  /** Returns a fence for this moment, or none while no cache uses tags. */
  Fence fence() {
    return caches.isEmpty() ? Fence.NONE : recentChanges.fence();
  }

  void countOwnInvalidation() {
    ownInvalidations.incrementAndGet();
  }

  long ownInvalidations() {
    return ownInvalidations.get();
  }
}
