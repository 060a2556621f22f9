package io.tieredcache.internal.manager;

import io.tieredcache.internal.cache.TrustWindow;
import io.tieredcache.internal.l1.RecentChanges;
import io.tieredcache.internal.l2.ChangeFeed;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Watchdog;
import io.tieredcache.internal.origin.RefreshLimit;
import io.tieredcache.internal.runtime.Scheduler;

/**
 * What all caches of a manager share. Only {@link CacheEngine} takes it apart, to build a cache.
 */
record NodeParts(
    L2 l2,
    ChangeFeed feed,
    TrustWindow trust,
    RecentChanges recentChanges,
    Watchdog watchdog,
    RefreshLimit refreshLimit,
    Scheduler scheduler) {}
