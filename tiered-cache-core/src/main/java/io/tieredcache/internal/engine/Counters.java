package io.tieredcache.internal.engine;

import io.tieredcache.CacheStats;
import io.tieredcache.CacheStats.Count;
import io.tieredcache.LoadException.Reason;
import io.tieredcache.Lookup;
import io.tieredcache.adapter.CacheObserver;
import io.tieredcache.internal.l1.HitCounter;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.origin.OriginGuard;
import io.tieredcache.spi.Change;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.LongAdder;

/** One cache's counts; see {@link CacheStats}. */
final class Counters {
  final HitCounter l1Hits = new HitCounter();
  final LongAdder l2Hits = new LongAdder();
  final LongAdder backupHits = new LongAdder();
  final LongAdder misses = new LongAdder();
  final LongAdder fallbacks = new LongAdder();
  final LongAdder validatorRejections = new LongAdder();
  final LongAdder bloomRejections = new LongAdder();
  final LongAdder refusedFills = new LongAdder();
  final LongAdder uncachedResults = new LongAdder();
  final LongAdder unreadableRecords = new LongAdder();
  final LongAdder puts = new LongAdder();
  final LongAdder invalidations = new LongAdder();

  private final LongAdder loads = new LongAdder();
  private final LongAdder loadFailures = new LongAdder();
  private final LongAdder loadNanos = new LongAdder();
  private final List<CacheObserver> observers = new CopyOnWriteArrayList<>();

  void addObserver(CacheObserver observer) {
    observers.add(observer);
  }

  void close() {
    observers.forEach(CacheObserver::closed);
  }

  void countLoad(boolean succeeded, long nanos) {
    loadNanos.add(nanos);
    (succeeded ? loads : loadFailures).increment();
    observers.forEach(observer -> observer.queried(succeeded, nanos));
  }

  void countRead(Lookup.Source source) {
    switch (source) {
      case L1 -> l1Hits.increment();
      case L2 -> l2Hits.increment();
      case BACKUP -> backupHits.increment();
      case GUARD -> {} // Counted by the guard that rejected it.
      default -> misses.increment();
    }
  }

  void countChange(Change change) {
    switch (change.kind()) {
      case PUT, CREATE, UPDATE -> puts.increment();
      default -> invalidations.increment();
    }
  }

  CacheStats snapshot(LocalTier<?, ?> local, OriginGuard guard) {
    return new CacheStats(
        Map.ofEntries(
            Map.entry(Count.L1_HITS, l1Hits.sum()),
            Map.entry(Count.L2_HITS, l2Hits.sum()),
            Map.entry(Count.BACKUP_HITS, backupHits.sum()),
            Map.entry(Count.MISSES, misses.sum()),
            Map.entry(Count.FALLBACKS, fallbacks.sum()),
            Map.entry(Count.VALIDATOR_REJECTIONS, validatorRejections.sum()),
            Map.entry(Count.BLOOM_REJECTIONS, bloomRejections.sum()),
            Map.entry(Count.CONCURRENCY_REJECTIONS, guard.refusals(Reason.TOO_MANY_LOADS)),
            Map.entry(Count.RATE_REJECTIONS, guard.refusals(Reason.RATE_LIMITED)),
            Map.entry(Count.BREAKER_REJECTIONS, guard.refusals(Reason.CIRCUIT_OPEN)),
            Map.entry(Count.LOADS, loads.sum()),
            Map.entry(Count.LOAD_FAILURES, loadFailures.sum()),
            Map.entry(Count.LOAD_TIME_NANOS, loadNanos.sum()),
            Map.entry(Count.REFUSED_FILLS, refusedFills.sum()),
            Map.entry(Count.UNCACHED_RESULTS, uncachedResults.sum()),
            Map.entry(Count.UNREADABLE_RECORDS, unreadableRecords.sum()),
            Map.entry(Count.PUTS, puts.sum()),
            Map.entry(Count.INVALIDATIONS, invalidations.sum()),
            Map.entry(Count.EVICTIONS, local.evictions()),
            Map.entry(Count.SIZE, local.size())),
        guard.breakerState());
  }
}
