package io.tieredcache.internal.sync;

import io.tieredcache.ManagerStats;
import io.tieredcache.internal.l2.LoggedStore;
import java.time.Duration;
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

  ManagerStats snapshot(LoggedStore store) {
    return new ManagerStats(
        store.requests(),
        store.failures(),
        eventsPublished.sum(),
        publishFailures.sum(),
        eventsApplied.sum(),
        Duration.ofMillis(eventLagMillis.sum()),
        malformedEvents.sum(),
        repairs.sum(),
        imports.sum(),
        localFlushes.sum());
  }
}
