package io.tieredcache;

import java.time.Duration;

/**
 * One node's counts for a cache since it was built. A bulk call counts each key.
 *
 * @param l1Hits reads answered by a fresh entry or a cached "not found" in this JVM
 * @param l2Hits reads answered by a fresh record in Redis
 * @param backupHits reads answered by a backup
 * @param misses reads that waited for a load on this node, or found nothing
 * @param fallbacks misses answered by the fallback
 * @param validatorRejections reads of keys that the validator rejected
 * @param bloomRejections reads of keys that the Bloom guard rejected
 * @param concurrencyRejections origin queries that got no turn under {@code maximumConcurrentLoads}
 * @param rateRejections origin queries that got no turn under {@code maximumLoadsPerSecond}
 * @param breakerRejections origin queries that the circuit breaker prevented
 * @param loads origin queries that succeeded
 * @param loadFailures origin queries that threw or timed out
 * @param totalLoadTime the time spent in origin queries
 * @param refusedFills loaded values that were not stored because a change came between
 * @param uncachedResults loaded values that were returned but could not be stored
 * @param unreadableRecords records that were corrupt or of another shape
 * @param puts values stored by changes on this node
 * @param invalidations keys invalidated or expired, and clears, on this node
 * @param evictions entries that left L1 for want of room
 * @param size the entries now in L1, without cached "not found"
 * @param breaker the state of the origin's circuit breaker
 */
public record CacheStats(
    long l1Hits,
    long l2Hits,
    long backupHits,
    long misses,
    long fallbacks,
    long validatorRejections,
    long bloomRejections,
    long concurrencyRejections,
    long rateRejections,
    long breakerRejections,
    long loads,
    long loadFailures,
    Duration totalLoadTime,
    long refusedFills,
    long uncachedResults,
    long unreadableRecords,
    long puts,
    long invalidations,
    long evictions,
    long size,
    Breaker breaker) {

  /** The states of a circuit breaker. */
  public enum Breaker {
    /** Loads run. */
    CLOSED,
    /** Loads are refused. */
    OPEN,
    /** One load may run, and decides whether the breaker closes. */
    HALF_OPEN
  }

  /** Returns the reads that either tier or a backup answered. */
  public long hits() {
    return l1Hits + l2Hits + backupHits;
  }

  /** Returns the share of hits among hits and misses, or 1 if there were neither. */
  public double hitRate() {
    return misses == 0 ? 1 : (double) hits() / (hits() + misses);
  }
}
