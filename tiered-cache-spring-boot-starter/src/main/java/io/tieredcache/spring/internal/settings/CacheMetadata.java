package io.tieredcache.spring.internal.settings;

import java.time.Duration;
import java.util.List;

/**
 * The keys below {@code tieredcache.caches.NAME}, for IDEs. Boot's metadata has no wildcards, and
 * can describe the entries of a map only by naming a type.
 */
public record CacheMetadata(
    Duration timeToLive,
    List<String> timeToLiveByPopularity,
    String jitter,
    Boolean backup,
    Duration backupServeFor,
    String backupKeepFor,
    Duration refreshAhead,
    Duration nullTimeToLive,
    Long maximumSize,
    String maximumWeight,
    Boolean shareValues,
    String codec,
    List<String> allowPackages,
    List<String> allowClasses,
    Integer maximumConcurrentLoads,
    Integer maximumLoadsPerSecond,
    Integer originAuditsPerSecond,
    Duration loadTimeout,
    List<String> outageWhen,
    Integer circuitBreakerFailures,
    Duration circuitBreakerOpenFor,
    String bloomSeeds,
    Long bloomExpectedKeys,
    Double bloomFalsePositiveRate,
    Duration bloomRebuildInterval,
    List<String> follow,
    Boolean strictReads,
    Boolean refreshInBackground) {}
