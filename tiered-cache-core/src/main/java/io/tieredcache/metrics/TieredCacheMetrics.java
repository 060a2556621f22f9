package io.tieredcache.metrics;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.tieredcache.Health;
import io.tieredcache.ManagerStats;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.Library;
import io.tieredcache.adapter.ManagerAccess;
import java.util.Collections;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;

/**
 * Publishes the meters of a manager and of its caches, including those built later. Meters read the
 * counts that a cache keeps anyway, so they cost a hit nothing.
 */
public final class TieredCacheMetrics implements MeterBinder {
  private final TieredCacheManager node;
  private final ManagerAccess access;
  private final Tags tags;
  private final Set<MeterRegistry> bound = Collections.newSetFromMap(new WeakHashMap<>());

  /** Creates a binder whose meters bear the manager's namespace as {@code cache.manager}. */
  public TieredCacheMetrics(TieredCacheManager manager) {
    this(manager, Tags.empty());
  }

  /** Creates a binder whose meters bear further tags, or another {@code cache.manager}. */
  public TieredCacheMetrics(TieredCacheManager manager, Iterable<Tag> tags) {
    Library.MICROMETER.require();
    this.node = manager;
    this.access = ManagerAccess.of(manager);
    this.tags = Tags.of("cache.manager", manager.namespace()).and(tags);
  }

  @Override
  public synchronized void bindTo(MeterRegistry registry) {
    if (!bound.add(registry)) {
      return;
    }
    bindTraffic(registry);
    bindRows(registry);
    bindHealth(registry);
    Map<String, CacheMeters> caches = new HashMap<>();
    access.observeCaches(
        cache -> {
          // A namesake's meters would be taken for this cache's, had they not gone yet.
          CacheMeters namesake = caches.remove(cache.name());
          if (namesake != null) {
            namesake.closed();
          }
          CacheMeters meters = new CacheMeters(cache, registry, tags);
          caches.put(cache.name(), meters);
          CacheAccess.of(cache).addObserver(meters);
        });
  }

  private void bindTraffic(MeterRegistry registry) {
    count(registry, "redis.requests", "Scripts sent to Redis", ManagerStats::redisRequests);
    count(registry, "redis.failures", "Scripts that failed", ManagerStats::redisFailures);
    count(registry, "events.published", "Events that the bus took", ManagerStats::eventsPublished);
    count(registry, "events.unpublished", "Events that it did not", ManagerStats::publishFailures);
    count(registry, "events.malformed", "Records skipped", ManagerStats::malformedEvents);
    count(registry, "repairs", "Batches of changes learnt from the log", ManagerStats::repairs);
    count(registry, "imports", "Changes applied that Redis lacked", ManagerStats::imports);
    count(registry, "flushes", "Times that missed changes emptied L1", ManagerStats::localFlushes);
    FunctionTimer.builder(
            "tiered.cache.invalidation.lag",
            node,
            manager -> manager.stats().eventsApplied(),
            manager -> (double) manager.stats().totalEventLag().toMillis(),
            TimeUnit.MILLISECONDS)
        .description("The time that events took from their writer to this node")
        .tags(tags)
        .register(registry);
  }

  private void bindRows(MeterRegistry registry) {
    count(
        registry,
        "rows.unreadable",
        "Row events not understood",
        ManagerStats::unreadableRowEvents);
    count(registry, "rows.clears", "Clears for want of a key", ManagerStats::untraceableRowClears);
    FunctionTimer.builder(
            "tiered.cache.rows.delay",
            node,
            manager -> manager.stats().rowChanges(),
            manager -> (double) manager.stats().totalRowDelay().toMillis(),
            TimeUnit.MILLISECONDS)
        .description("The time from the commits of rows to their invalidation by this node")
        .tags(tags)
        .register(registry);
    TimeGauge.builder(
            "tiered.cache.rows.lag",
            node,
            TimeUnit.MILLISECONDS,
            manager -> (double) manager.stats().rowLag().toMillis())
        .description("How far this site is behind the row changes")
        .tags(tags)
        .register(registry);
  }

  private void count(
      MeterRegistry registry, String name, String description, ToLongFunction<ManagerStats> count) {
    FunctionCounter.builder(
            "tiered.cache." + name, node, manager -> (double) count.applyAsLong(manager.stats()))
        .description(description)
        .tags(tags)
        .register(registry);
  }

  private void bindHealth(MeterRegistry registry) {
    for (Health.Part part : Health.Part.values()) {
      Gauge.builder(
              "tiered.cache.degraded", node, manager -> manager.health().isDegraded(part) ? 1 : 0)
          .description("1 while the part is degraded")
          .tags(tags.and("part", part.name().toLowerCase(Locale.ROOT)))
          .register(registry);
    }
  }
}
