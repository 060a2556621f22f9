package io.tieredcache.benchmarks.chaos;

import io.tieredcache.CacheBuilder;
import io.tieredcache.Health;
import io.tieredcache.LoadException;
import io.tieredcache.Lookup;
import io.tieredcache.ManagerStats;
import io.tieredcache.StoreException;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import io.tieredcache.kafka.KafkaBus;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionException;

/** Tiered Cache, with its default timeouts. */
final class TieredSubject implements Subject {
  static final String NAMESPACE = "chaos";

  private final History history;
  private final int node;
  private final WatchedBus bus;
  private final TieredCacheManager manager;
  private final TieredCache<Integer, String> changing;
  private final TieredCache<Integer, String> steady;
  private long redisFailures;
  private long localFlushes;

  TieredSubject(Addresses addresses, Origin origin, History history, int node, SkewedClock clock) {
    this.history = history;
    this.node = node;
    bus = new WatchedBus(KafkaBus.create(addresses.kafka()), history, node, clock);
    manager =
        addresses.connect(TieredCacheManager.builder(NAMESPACE)).bus(bus).timekeeper(clock).build();
    Loaders ofChanging = new Loaders(origin, history, node);
    changing = cache("changing").build(ofChanging::load, ofChanging::loadAll);
    steady =
        cache("steady")
            .nullTimeToLive(Duration.ofMillis(200))
            .build(new Loaders(origin, history, node)::load);
  }

  private CacheBuilder<Integer, String> cache(String name) {
    return manager
        .cache(name, Integer.class, String.class)
        .maximumSize(Keys.L1_SIZE)
        .maximumConcurrentLoads(Loaders.MAX_CONCURRENT)
        .timeToLive((key, value) -> Keys.timeToLive(key));
  }

  private TieredCache<Integer, String> cacheOf(int key) {
    return Keys.isSteady(key) ? steady : changing;
  }

  @Override
  public Answer get(int key) {
    return answer(cacheOf(key).lookup(key));
  }

  @Override
  public Answer getAsync(int key) {
    return answer(cacheOf(key).async().lookup(key).join());
  }

  @Override
  public Answer peek(int key) {
    return answer(cacheOf(key).lookupIfPresent(key));
  }

  private static Answer answer(Lookup<String> lookup) {
    return new Answer(
        lookup.value(),
        switch (lookup.source()) {
          case L1 -> Outcome.L1;
          case L2 -> Outcome.L2;
          case BACKUP -> Outcome.BACKUP;
          case ORIGIN -> Outcome.ORIGIN;
          case NONE -> Outcome.MISS;
          case FALLBACK, GUARD -> Outcome.BROKEN;
        });
  }

  @Override
  public Map<Integer, String> getAll(Set<Integer> keys) {
    return changing.getAll(keys);
  }

  @Override
  public void putAll(Map<Integer, String> rows) {
    if (rows.size() == 1) {
      rows.forEach(changing::put);
    } else {
      changing.putAll(rows);
    }
  }

  @Override
  public void invalidateAll(Set<Integer> keys) {
    if (keys.size() == 1) {
      keys.forEach(changing::invalidate);
    } else {
      changing.invalidateAll(keys);
    }
  }

  @Override
  public void compute(int key, String value) {
    changing.compute(key, (unused, old) -> value);
  }

  @Override
  public void expire(int key) {
    changing.expire(key);
  }

  @Override
  public void clear(Set<Integer> committed) {
    changing.clear();
  }

  @Override
  public boolean sync() {
    manager.sync();
    return true;
  }

  @Override
  public boolean detouredSince(int key, long time) {
    return bus.detouredSince(key, time);
  }

  @Override
  public boolean documents(RuntimeException failure) {
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    return cause instanceof LoadException || cause instanceof StoreException;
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
    bus.probe();
  }

  @Override
  public boolean isHealthy() {
    return manager.health().isHealthy();
  }
}
