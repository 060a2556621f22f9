package io.tieredcache.internal.cache;

import static java.util.Objects.requireNonNull;

import io.tieredcache.CacheStats;
import io.tieredcache.CacheStats.Count;
import io.tieredcache.LoadException.Reason;
import io.tieredcache.Lookup;
import io.tieredcache.TieredCache;
import io.tieredcache.adapter.CacheObserver;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.origin.OriginGuard;
import io.tieredcache.spi.Change;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one cache's {@link CacheStats}, and tells its observers what they cannot poll. */
public final class StatsCounter {
  private static final Logger log = LoggerFactory.getLogger(TieredCache.class);

  private final String cache;
  private final Map<Count, LongAdder> counts = new EnumMap<>(Count.class);
  private final LongAdder l1Hits;
  private final List<CacheObserver> observers = new CopyOnWriteArrayList<>();
  private final Set<String> uncachedClasses = ConcurrentHashMap.newKeySet();

  StatsCounter(String cache) {
    this.cache = cache;
    for (Count count : Count.values()) {
      counts.put(count, new LongAdder());
    }
    l1Hits = adderOf(Count.L1_HITS);
  }

  private LongAdder adderOf(Count count) {
    return requireNonNull(counts.get(count));
  }

  public void count(Count count) {
    adderOf(count).increment();
  }

  public void countL1Hit() {
    l1Hits.increment();
  }

  public void countRead(Lookup.Source source) {
    switch (source) {
      case L1 -> countL1Hit();
      case L2 -> count(Count.L2_HITS);
      case BACKUP -> count(Count.BACKUP_HITS);
      case GUARD -> {} // The guard that rejected the key has counted it.
      default -> count(Count.MISSES);
    }
  }

  public void countLoad(boolean succeeded, long nanos) {
    adderOf(Count.LOAD_TIME_NANOS).add(nanos);
    count(succeeded ? Count.LOADS : Count.LOAD_FAILURES);
    observers.forEach(observer -> observer.queried(succeeded, nanos));
  }

  public void countChange(Change change) {
    switch (change.kind()) {
      case PUT, CREATE, UPDATE -> count(Count.PUTS);
      case LOCK -> {} // Its unlock is counted.
      default -> count(Count.INVALIDATIONS);
    }
  }

  /** Counts a result that reached its caller but not the cache, and warns once for each class. */
  public void countUncached(@Nullable Object result, Throwable why) {
    count(Count.UNCACHED_RESULTS);
    String type = (result == null ? Void.class : result.getClass()).getTypeName();
    if (uncachedClasses.add(type)) {
      // Only the refusal's own message is known to quote no value; its causes may.
      log.warn(
          "A result of class {} is returned without being cached in {}; this is logged once for"
              + " each class. {}",
          type,
          cache,
          why instanceof IllegalArgumentException ? why.getMessage() : why.getClass().getName());
    }
  }

  public CacheStats snapshot(LocalTier<?, ?> l1, OriginGuard guard) {
    Map<Count, Long> sums = new EnumMap<>(Count.class);
    counts.forEach((count, adder) -> sums.put(count, adder.sum()));
    sums.put(Count.CONCURRENCY_REJECTIONS, guard.refusals(Reason.TOO_MANY_LOADS));
    sums.put(Count.RATE_REJECTIONS, guard.refusals(Reason.RATE_LIMITED));
    sums.put(Count.BREAKER_REJECTIONS, guard.refusals(Reason.CIRCUIT_OPEN));
    sums.put(Count.EVICTIONS, l1.evictions());
    sums.put(Count.SIZE, l1.size());
    return new CacheStats(sums, guard.breakerState());
  }

  public void addObserver(CacheObserver observer) {
    observers.add(observer);
  }

  public void close() {
    observers.forEach(CacheObserver::closed);
  }
}
