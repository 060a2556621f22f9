package io.tieredcache.internal.cache;

import io.tieredcache.internal.l1.RecentChanges;
import io.tieredcache.internal.l2.ChangeFeed;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Watchdog;
import io.tieredcache.internal.runtime.Scheduler;

/** What all caches of a manager share. */
public record Node(
    L2 l2,
    ChangeFeed feed,
    TrustWindow trust,
    RecentChanges recentChanges,
    Watchdog watchdog,
    Scheduler scheduler) {

  public long now() {
    return scheduler.clock().now();
  }
}
