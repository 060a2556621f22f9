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
 * @param loads origin queries that succeeded
 * @param loadFailures origin queries that threw or timed out
 * @param loadsRefused origin queries that the limits or the circuit breaker prevented
 * @param totalLoadTime the time spent in origin queries
 * @param refusedFills loaded values that were not stored because a change came between
 * @param unreadableRecords records that were corrupt or of another shape
 * @param puts values stored by changes on this node
 * @param invalidations keys invalidated or expired, and clears, on this node
 * @param evictions entries that left L1 for want of room
 * @param size the entries now in L1, without cached "not found"
 * @param breakerOpen whether the origin's circuit breaker is open or half open
 */
public record CacheStats(
    long l1Hits,
    long l2Hits,
    long backupHits,
    long misses,
    long fallbacks,
    long validatorRejections,
    long bloomRejections,
    long loads,
    long loadFailures,
    long loadsRefused,
    Duration totalLoadTime,
    long refusedFills,
    long unreadableRecords,
    long puts,
    long invalidations,
    long evictions,
    long size,
    boolean breakerOpen) {

  /** Returns the reads that either tier or a backup answered. */
  public long hits() {
    return l1Hits + l2Hits + backupHits;
  }

  /** Returns the share of hits among hits and misses, or 1 if there were neither. */
  public double hitRate() {
    return misses == 0 ? 1 : (double) hits() / (hits() + misses);
  }
}
