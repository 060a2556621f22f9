package io.tieredcache;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * An immutable snapshot of one node's counts for a cache, since the cache was built. A bulk call
 * counts once for each key. The counts are read one after another, so a call that is under way may
 * show in one and not yet in another.
 */
public final class CacheStats extends ValueObject {
  private final Map<Count, Long> counts = new EnumMap<>(Count.class);
  private final Breaker breaker;

  /** Creates a snapshot, in which a count that is not given is zero. */
  public CacheStats(Map<Count, Long> counts, Breaker breaker) {
    for (Count count : Count.values()) {
      this.counts.put(count, counts.getOrDefault(count, 0L));
    }
    this.breaker = requireNonNull(breaker, "breaker");
  }

  /** Returns the reads that L1, Redis or a backup answered. */
  public long hits() {
    return l1Hits() + l2Hits() + backupHits();
  }

  /** Returns the share of hits among hits and misses, or 1 if there were neither. */
  public double hitRate() {
    return misses() == 0 ? 1 : (double) hits() / (hits() + misses());
  }

  /** Returns the state of the circuit breaker that protects the origin. */
  public Breaker breaker() {
    return breaker;
  }

  /** Returns the reads that L1 answered, with a fresh value or a cached "not found". */
  public long l1Hits() {
    return count(Count.L1_HITS);
  }

  /** Returns the reads that a fresh record in Redis answered. */
  public long l2Hits() {
    return count(Count.L2_HITS);
  }

  /** Returns the reads that a backup answered. */
  public long backupHits() {
    return count(Count.BACKUP_HITS);
  }

  /** Returns the reads that waited for a load on this node, or found nothing. */
  public long misses() {
    return count(Count.MISSES);
  }

  /** Returns the misses that the fallback answered. */
  public long fallbacks() {
    return count(Count.FALLBACKS);
  }

  /** Returns the reads of keys that the key validator rejected. */
  public long validatorRejections() {
    return count(Count.VALIDATOR_REJECTIONS);
  }

  /** Returns the reads of keys that the Bloom guard rejected. */
  public long bloomRejections() {
    return count(Count.BLOOM_REJECTIONS);
  }

  /** Returns the loads that {@link CacheBuilder#maximumConcurrentLoads} prevented. */
  public long concurrencyRejections() {
    return count(Count.CONCURRENCY_REJECTIONS);
  }

  /** Returns the loads that {@link CacheBuilder#maximumLoadsPerSecond} prevented. */
  public long rateRejections() {
    return count(Count.RATE_REJECTIONS);
  }

  /** Returns the loads that the circuit breaker prevented. */
  public long breakerRejections() {
    return count(Count.BREAKER_REJECTIONS);
  }

  /** Returns the calls of a loader that succeeded. A bulk load counts once. */
  public long loads() {
    return count(Count.LOADS);
  }

  /** Returns the calls of a loader that threw or timed out. */
  public long loadFailures() {
    return count(Count.LOAD_FAILURES);
  }

  /** Returns the time spent in loaders, whether they succeeded or not. */
  public Duration totalLoadTime() {
    return Duration.ofNanos(count(Count.LOAD_TIME_NANOS));
  }

  /** Returns the loaded values that were not stored because their key changed meanwhile. */
  public long refusedFills() {
    return count(Count.REFUSED_FILLS);
  }

  /** Returns the loaded values that were returned but could not be encoded, or were too large. */
  public long uncachedResults() {
    return count(Count.UNCACHED_RESULTS);
  }

  /** Returns the records that counted as misses because this node could not decode them. */
  public long unreadableRecords() {
    return count(Count.UNREADABLE_RECORDS);
  }

  /** Returns the values that changes on this node stored. Loads are not counted. */
  public long puts() {
    return count(Count.PUTS);
  }

  /** Returns the keys that this node invalidated or expired, and its clears. */
  public long invalidations() {
    return count(Count.INVALIDATIONS);
  }

  /** Returns the entries that left L1 because it was full. */
  public long evictions() {
    return count(Count.EVICTIONS);
  }

  /** Returns the number of values now in L1. A cached "not found" is not counted. */
  public long size() {
    return count(Count.SIZE);
  }

  /** Returns what the {@linkplain ManagerBuilder#auditsPerSecond audits against Redis} found. */
  public Audits redisAudits() {
    return new Audits(
        count(Count.REDIS_AUDITS_CONSISTENT),
        count(Count.REDIS_AUDITS_STALE),
        count(Count.REDIS_AUDITS_UNCONFIRMED));
  }

  /**
   * Returns what the {@linkplain CacheBuilder#originAuditsPerSecond audits against the origin}
   * found.
   */
  public Audits originAudits() {
    return new Audits(
        count(Count.ORIGIN_AUDITS_CONSISTENT),
        count(Count.ORIGIN_AUDITS_STALE),
        count(Count.ORIGIN_AUDITS_UNCONFIRMED));
  }

  private long count(Count count) {
    return counts.getOrDefault(count, 0L);
  }

  @Override
  List<?> fields() {
    return List.of(counts, breaker);
  }

  /** The results of comparing entries that L1 answered with to Redis, or to the origin. */
  public static final class Audits extends ValueObject {
    private final long consistent;
    private final long stale;
    private final long unconfirmed;

    private Audits(long consistent, long stale, long unconfirmed) {
      this.consistent = consistent;
      this.stale = stale;
      this.unconfirmed = unconfirmed;
    }

    /** Returns the entries that had the same value. */
    public long consistent() {
      return consistent;
    }

    /** Returns the entries that had another value. Each was logged and invalidated. */
    public long stale() {
      return stale;
    }

    /** Returns the entries that could not be judged, as during a change or an outage. */
    public long unconfirmed() {
      return unconfirmed;
    }

    /** Returns the share of consistent entries among those judged, or 1 if none was. */
    public double consistency() {
      return stale == 0 ? 1 : (double) consistent / (consistent + stale);
    }

    @Override
    List<?> fields() {
      return List.of(consistent, stale, unconfirmed);
    }

    @Override
    public String toString() {
      return "Audits[consistent=%d, stale=%d, unconfirmed=%d]"
          .formatted(consistent, stale, unconfirmed);
    }
  }

  /** The states of a circuit breaker. */
  public enum Breaker {
    /** Loads run. */
    CLOSED,
    /** Loads are refused. */
    OPEN,
    /** One load may run, and decides whether the breaker closes. */
    HALF_OPEN
  }

  /** Names a count for the constructor. Later versions add counts. */
  public enum Count {
    /** See {@link CacheStats#l1Hits}. */
    L1_HITS,
    /** See {@link CacheStats#l2Hits}. */
    L2_HITS,
    /** See {@link CacheStats#backupHits}. */
    BACKUP_HITS,
    /** See {@link CacheStats#misses}. */
    MISSES,
    /** See {@link CacheStats#fallbacks}. */
    FALLBACKS,
    /** See {@link CacheStats#validatorRejections}. */
    VALIDATOR_REJECTIONS,
    /** See {@link CacheStats#bloomRejections}. */
    BLOOM_REJECTIONS,
    /** See {@link CacheStats#concurrencyRejections}. */
    CONCURRENCY_REJECTIONS,
    /** See {@link CacheStats#rateRejections}. */
    RATE_REJECTIONS,
    /** See {@link CacheStats#breakerRejections}. */
    BREAKER_REJECTIONS,
    /** See {@link CacheStats#loads}. */
    LOADS,
    /** See {@link CacheStats#loadFailures}. */
    LOAD_FAILURES,
    /** See {@link CacheStats#totalLoadTime}. */
    LOAD_TIME_NANOS,
    /** See {@link CacheStats#refusedFills}. */
    REFUSED_FILLS,
    /** See {@link CacheStats#uncachedResults}. */
    UNCACHED_RESULTS,
    /** See {@link CacheStats#unreadableRecords}. */
    UNREADABLE_RECORDS,
    /** See {@link CacheStats#puts}. */
    PUTS,
    /** See {@link CacheStats#invalidations}. */
    INVALIDATIONS,
    /** See {@link CacheStats#evictions}. */
    EVICTIONS,
    /** See {@link CacheStats#size}. */
    SIZE,
    /** See {@link CacheStats#redisAudits}. */
    REDIS_AUDITS_CONSISTENT,
    /** See {@link CacheStats#redisAudits}. */
    REDIS_AUDITS_STALE,
    /** See {@link CacheStats#redisAudits}. */
    REDIS_AUDITS_UNCONFIRMED,
    /** See {@link CacheStats#originAudits}. */
    ORIGIN_AUDITS_CONSISTENT,
    /** See {@link CacheStats#originAudits}. */
    ORIGIN_AUDITS_STALE,
    /** See {@link CacheStats#originAudits}. */
    ORIGIN_AUDITS_UNCONFIRMED
  }
}
