package io.tieredcache.metrics;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.Timer;
import io.tieredcache.CacheStats;
import io.tieredcache.CacheStats.Audits;
import io.tieredcache.TieredCache;
import io.tieredcache.adapter.CacheObserver;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;

/** One cache's meters in one registry, until the cache is closed. */
final class CacheMeters implements CacheObserver {
  private final TieredCache<?, ?> cache;
  private final MeterRegistry registry;
  private final Tags tags;
  private final List<Meter> meters = new ArrayList<>();
  private final Timer successes;
  private final Timer failures;

  CacheMeters(TieredCache<?, ?> cache, MeterRegistry registry, Tags common) {
    this.cache = cache;
    this.registry = registry;
    // Spring Boot adds "name", and Prometheus drops a meter whose tags differ from its namesakes'.
    this.tags = common.and("cache", cache.name(), "name", cache.name());
    bindStandard();
    bindOurs();
    bindAudits("redis", CacheStats::redisAudits);
    bindAudits("origin", CacheStats::originAudits);
    successes = latency("success");
    failures = latency("failure");
  }

  /** The names and tags that Micrometer gives a Caffeine cache, so that its dashboards work. */
  private void bindStandard() {
    gauge("cache.size", "Entries in L1", Tags.empty(), stats -> (double) stats.size());
    count(
        "cache.gets",
        "Reads",
        "result",
        Map.of("hit", CacheStats::hits, "miss", CacheStats::misses));
    count("cache.puts", "Values stored by changes", Tags.empty(), CacheStats::puts);
    count("cache.evictions", "Evictions from L1", Tags.empty(), CacheStats::evictions);
    count(
        "cache.load",
        "Origin queries",
        "result",
        Map.of("success", CacheStats::loads, "failure", CacheStats::loadFailures));
    meters.add(
        TimeGauge.builder(
                "cache.load.duration",
                cache,
                NANOSECONDS,
                of -> (double) of.stats().totalLoadTime().toNanos())
            .description("The time spent in origin queries")
            .tags(tags)
            .register(registry));
  }

  private void bindOurs() {
    count(
        "tiered.cache.hits",
        "Reads that a tier answered",
        "tier",
        Map.of(
            "l1", CacheStats::l1Hits, "l2", CacheStats::l2Hits, "backup", CacheStats::backupHits));
    count(
        "tiered.cache.rejections",
        "Reads and origin queries that a guard stopped",
        "guard",
        Map.of(
            "validator", CacheStats::validatorRejections,
            "bloom", CacheStats::bloomRejections,
            "concurrency", CacheStats::concurrencyRejections,
            "rate", CacheStats::rateRejections,
            "breaker", CacheStats::breakerRejections));
    count("fallbacks", "Misses that the fallback answered", CacheStats::fallbacks);
    count("fills.refused", "Loads that a change overtook", CacheStats::refusedFills);
    count(
        "results.uncached", "Loaded values that could not be stored", CacheStats::uncachedResults);
    count("records.unreadable", "Corrupt or foreign records", CacheStats::unreadableRecords);
    count("invalidations", "Invalidations, expiries and clears", CacheStats::invalidations);
    for (CacheStats.Breaker state : CacheStats.Breaker.values()) {
      gauge(
          "tiered.cache.breaker",
          "1 for the state of the origin's circuit breaker",
          Tags.of("state", state.name().toLowerCase(Locale.ROOT)),
          stats -> stats.breaker() == state ? 1 : 0);
    }
  }

  private void bindAudits(String against, Function<CacheStats, Audits> audits) {
    Tags own = Tags.of("against", against);
    Map<String, ToLongFunction<Audits>> results =
        Map.of(
            "consistent",
            Audits::consistent,
            "stale",
            Audits::stale,
            "unconfirmed",
            Audits::unconfirmed);
    results.forEach(
        (result, count) ->
            count(
                "tiered.cache.audits",
                "Entries in use that the auditor checked",
                own.and("result", result),
                stats -> count.applyAsLong(audits.apply(stats))));
    gauge(
        "tiered.cache.consistency",
        "The share of the judged entries that were not stale",
        own,
        stats -> audits.apply(stats).consistency());
  }

  private void count(String ours, String description, ToLongFunction<CacheStats> count) {
    count("tiered.cache." + ours, description, Tags.empty(), count);
  }

  private void count(
      String name, String description, String tag, Map<String, ToLongFunction<CacheStats>> counts) {
    counts.forEach((value, count) -> count(name, description, Tags.of(tag, value), count));
  }

  private void count(String name, String description, Tags own, ToLongFunction<CacheStats> count) {
    meters.add(
        FunctionCounter.builder(name, cache, of -> (double) count.applyAsLong(of.stats()))
            .description(description)
            .tags(tags.and(own))
            .register(registry));
  }

  private void gauge(
      String name, String description, Tags own, ToDoubleFunction<CacheStats> value) {
    meters.add(
        Gauge.builder(name, cache, of -> value.applyAsDouble(of.stats()))
            .description(description)
            .tags(tags.and(own))
            .register(registry));
  }

  private Timer latency(String result) {
    Timer timer =
        Timer.builder("tiered.cache.load.latency")
            .description("How long origin queries took")
            .tags(tags.and("result", result))
            .register(registry);
    meters.add(timer);
    return timer;
  }

  @Override
  public void queried(boolean succeeded, long nanos) {
    (succeeded ? successes : failures).record(nanos, NANOSECONDS);
  }

  @Override
  public synchronized void closed() {
    meters.forEach(registry::remove);
    meters.clear();
  }
}
