package io.tieredcache.internal.sync;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.tieredcache.ManagerStats;
import io.tieredcache.ManagerStats.Count;
import io.tieredcache.internal.l2.Store;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** What this package counts for {@link ManagerStats}. */
final class SyncCounters {
  private final Map<Count, LongAdder> counts =
      Maps.toMap(List.of(Count.values()), count -> new LongAdder());

  void add(Count count, long amount) {
    requireNonNull(counts.get(count)).add(amount);
  }

  Map<Count, Long> snapshot(Store store) {
    Map<Count, Long> sums = new HashMap<>(Maps.transformValues(counts, LongAdder::sum));
    sums.put(Count.REDIS_REQUESTS, store.requests());
    sums.put(Count.REDIS_FAILURES, store.failures());
    return sums;
  }
}
