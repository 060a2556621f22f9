package io.tieredcache.internal.engine;

import io.tieredcache.CacheStats;
import io.tieredcache.LoadException.Reason;
import io.tieredcache.Lookup;
import io.tieredcache.adapter.CacheObserver;
import io.tieredcache.internal.l1.HitCounter;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.origin.OriginGuard;
import io.tieredcache.spi.Change;
import java.time.Duration;
import java.util.List;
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
        l1Hits.sum(),
        l2Hits.sum(),
        backupHits.sum(),
        misses.sum(),
        fallbacks.sum(),
        validatorRejections.sum(),
        bloomRejections.sum(),
        guard.refusals(Reason.TOO_MANY_LOADS),
        guard.refusals(Reason.RATE_LIMITED),
        guard.refusals(Reason.CIRCUIT_OPEN),
        loads.sum(),
        loadFailures.sum(),
        Duration.ofNanos(loadNanos.sum()),
        refusedFills.sum(),
        uncachedResults.sum(),
        unreadableRecords.sum(),
        puts.sum(),
        invalidations.sum(),
        local.evictions(),
        local.size(),
        guard.breakerState());
  }
}
