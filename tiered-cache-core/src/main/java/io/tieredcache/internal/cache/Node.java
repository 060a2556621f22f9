package io.tieredcache.internal.cache;

import io.tieredcache.internal.l1.RecentChanges;
import io.tieredcache.internal.l2.ChangeFeed;
import io.tieredcache.internal.l2.InProcessL2;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Watchdog;
import io.tieredcache.internal.runtime.Scheduler;
import io.tieredcache.internal.trace.CacheTrace;
import io.tieredcache.internal.trace.TracedL2;

/** What all caches of a manager share. */
public record Node(
    L2 l2,
    ChangeFeed feed,
    TrustWindow trust,
    RecentChanges recentChanges,
    Watchdog watchdog,
    Scheduler scheduler) {

  /** Returns the node as a cache sees it, whose round trips are traced. */
  public Node tracedBy(CacheTrace trace) {
    L2 traced = new TracedL2(l2, trace, hasRedis());
    return new Node(traced, feed, trust, recentChanges, watchdog, scheduler);
  }

  public boolean hasRedis() {
    return !(feed instanceof InProcessL2);
  }

  public long now() {
    return scheduler.clock().now();
  }
}
