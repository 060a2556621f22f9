package io.tieredcache.internal.sync;

import io.tieredcache.ManagerStats;
import io.tieredcache.ManagerStats.Count;
import io.tieredcache.internal.l2.Store;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** What this package counts for {@link ManagerStats}. */
final class SyncCounters {
  final LongAdder eventsPublished = new LongAdder();
  final LongAdder publishFailures = new LongAdder();
  final LongAdder eventsApplied = new LongAdder();
  final LongAdder eventLagMillis = new LongAdder();
  final LongAdder malformedEvents = new LongAdder();
  final LongAdder repairs = new LongAdder();
  final LongAdder imports = new LongAdder();
  final LongAdder localFlushes = new LongAdder();

  ManagerStats snapshot(Store store) {
    return new ManagerStats(
        Map.ofEntries(
            Map.entry(Count.REDIS_REQUESTS, store.requests()),
            Map.entry(Count.REDIS_FAILURES, store.failures()),
            Map.entry(Count.EVENTS_PUBLISHED, eventsPublished.sum()),
            Map.entry(Count.PUBLISH_FAILURES, publishFailures.sum()),
            Map.entry(Count.EVENTS_APPLIED, eventsApplied.sum()),
            Map.entry(Count.EVENT_LAG_NANOS, Duration.ofMillis(eventLagMillis.sum()).toNanos()),
            Map.entry(Count.MALFORMED_EVENTS, malformedEvents.sum()),
            Map.entry(Count.REPAIRS, repairs.sum()),
            Map.entry(Count.IMPORTS, imports.sum()),
            Map.entry(Count.LOCAL_FLUSHES, localFlushes.sum())));
  }
}
