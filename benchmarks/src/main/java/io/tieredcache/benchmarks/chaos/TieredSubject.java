package io.tieredcache.benchmarks.chaos;

import io.tieredcache.BloomGuard;
import io.tieredcache.CacheBuilder;
import io.tieredcache.Health;
import io.tieredcache.LoadException;
import io.tieredcache.ManagerBuilder;
import io.tieredcache.ManagerStats;
import io.tieredcache.StoreException;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import io.tieredcache.kafka.KafkaBus;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.cache.CacheException;
import javax.cache.CacheManager;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tiered Cache, with its default timeouts. */
final class TieredSubject implements Subject {
  static final String NAMESPACE = "chaos";

  private static final Logger log = LoggerFactory.getLogger(TieredSubject.class);

  private final History history;
  private final int node;
  private final Origin origin;
  private final @Nullable WatchedBus bus;
  private final TieredCacheManager manager;
  private final Map<KeyRange, Calls> caches = new EnumMap<>(KeyRange.class);
  private final Map<KeyRange, Calls.Atomic> counters = new EnumMap<>(KeyRange.class);
  private final AuditWatch audits;
  private long redisFailures;
  private long localFlushes;

  /** Starts a node with the one cache that the peers have too. */
  TieredSubject(Addresses addresses, Origin origin, History history, int node, SkewedClock clock) {
    this.history = history;
    this.node = node;
    this.origin = origin;
    ManagerBuilder builder =
        addresses
            .connect(TieredCacheManager.builder(NAMESPACE))
            .timekeeper(clock)
            .auditsPerSecond(AuditWatch.AUDITS_PER_SECOND);
    audits = new AuditWatch(history, node);
    String kafka = addresses.kafka();
    bus = kafka.isEmpty() ? null : new WatchedBus(KafkaBus.create(kafka), history, node, clock);
    manager = (bus == null ? builder : builder.bus(bus)).build();
    addLoadingCache(KeyRange.ROWS, cache -> cache);
  }

  /** Adds the caches of all other ranges. */
  TieredSubject withEveryCache() {
    addLoadingCache(KeyRange.STEADY, cache -> cache.nullTimeToLive(Duration.ofMillis(200)));
    BloomGuard<Integer> guard =
        BloomGuard.of(KeyRange.GUARDED.size, this::guardedRows)
            .withRebuildInterval(Duration.ofSeconds(10));
    addLoadingCache(KeyRange.GUARDED, cache -> cache.bloomGuard(guard));
    addLoadingCache(KeyRange.TAGGED, cache -> cache.tags((key, value) -> Tag.namesOf(value)));
    addLoadingCache(KeyRange.TRANSACTED, cache -> cache);
    counters.put(
        KeyRange.COUNTERS,
        new BuilderCalls(cache(KeyRange.COUNTERS).neverExpire().build(), newLoaders()));

    CacheManager jcaches = JCacheCalls.managerOn(manager);
    caches.put(KeyRange.JCACHE, JCacheCalls.readThrough(jcaches, KeyRange.JCACHE, newLoaders()));
    counters.put(
        KeyRange.JCACHE_COUNTERS, JCacheCalls.withoutLoader(jcaches, KeyRange.JCACHE_COUNTERS));
    caches.put(KeyRange.SPRING, SpringCalls.on(manager, newLoaders()));
    return this;
  }

  private void addLoadingCache(
      KeyRange range, UnaryOperator<CacheBuilder<Integer, String>> settings) {
    Loaders loaders = newLoaders();
    CacheBuilder<Integer, String> builder =
        settings.apply(cache(range).timeToLive((key, value) -> Keys.timeToLive(key)));
    TieredCache<Integer, String> cache =
        range == KeyRange.ROWS
            ? builder.build(loaders::load, loaders::loadAll)
            : builder.build(loaders::load);
    caches.put(range, new BuilderCalls(cache, loaders));
  }

  private CacheBuilder<Integer, String> cache(KeyRange range) {
    return manager
        .cache(range.cacheName, Integer.class, String.class)
        .maximumSize(Keys.L1_SIZE)
        .maximumConcurrentLoads(Loaders.MAX_CONCURRENT);
  }

  private Loaders newLoaders() {
    return new Loaders(origin, history, node);
  }

  private Stream<Integer> guardedRows() {
    return KeyRange.GUARDED.keys().filter(key -> Origin.exists(key, origin.version(key))).boxed();
  }

  @Override
  public Map<KeyRange, Calls> caches() {
    return caches;
  }

  @Override
  public Map<KeyRange, Calls.Atomic> counters() {
    return counters;
  }

  @Override
  public @Nullable TieredCacheManager manager() {
    return caches.containsKey(KeyRange.TRANSACTED) ? manager : null;
  }

  @Override
  public boolean hasStrictReads() {
    return true;
  }

  @Override
  public void sync() {
    manager.sync();
  }

  @Override
  public boolean detouredSince(int key, long time) {
    return bus != null && bus.detouredSince(key, time);
  }

  @Override
  public boolean documents(RuntimeException failure) {
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    Throwable unwrapped = cause instanceof CacheException ? cause.getCause() : cause;
    return unwrapped instanceof LoadException
        || unwrapped instanceof StoreException
        // JCache and Spring pass on the loader's own exception.
        || unwrapped instanceof UncheckedIOException;
  }

  @Override
  public void observe(long since) {
    ManagerStats stats = manager.stats();
    if (stats.redisFailures() != redisFailures || manager.health().isDegraded(Health.Part.REDIS)) {
      history.note(Kind.DEGRADED, Outcome.OK, node, since);
    }
    if (stats.localFlushes() != localFlushes) {
      history.note(Kind.L1_FLUSHED, Outcome.OK, node, since);
    }
    redisFailures = stats.redisFailures();
    localFlushes = stats.localFlushes();
    audits.observe(manager);
    if (bus != null) {
      bus.probe();
    }
  }

  @Override
  public boolean isHealthy() {
    Health health = manager.health();
    if (!health.isHealthy()) {
      log.warn("After the last fault: {}", health);
    }
    return health.isHealthy()
        && manager.syncAsync().handle((done, failure) -> failure == null).join();
  }
}
