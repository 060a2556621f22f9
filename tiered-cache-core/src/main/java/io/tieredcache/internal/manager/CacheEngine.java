package io.tieredcache.internal.manager;

import io.tieredcache.CacheStats;
import io.tieredcache.Health;
import io.tieredcache.TieredCache;
import io.tieredcache.internal.audit.Auditor;
import io.tieredcache.internal.audit.CacheAuditor;
import io.tieredcache.internal.bloom.BloomKeeper;
import io.tieredcache.internal.cache.EventDispatcher;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.cache.Node;
import io.tieredcache.internal.origin.OriginGuard;
import io.tieredcache.internal.origin.RefreshLimit;
import io.tieredcache.internal.read.FailureReporter;
import io.tieredcache.internal.read.LoadCompleter;
import io.tieredcache.internal.read.LoadRunner;
import io.tieredcache.internal.read.MissHandler;
import io.tieredcache.internal.read.Origin;
import io.tieredcache.internal.read.OriginProbe;
import io.tieredcache.internal.read.ReadPath;
import io.tieredcache.internal.read.Refresher;
import io.tieredcache.internal.runtime.Scheduler;
import io.tieredcache.internal.transaction.Participant;
import io.tieredcache.internal.transaction.TransactionRegistry;
import io.tieredcache.internal.write.AtomicUpdater;
import io.tieredcache.internal.write.ChangeApplier;
import io.tieredcache.internal.write.ChangeOrder;
import io.tieredcache.internal.write.FencedWriter;
import io.tieredcache.internal.write.Refiller;
import io.tieredcache.internal.write.WritePath;
import io.tieredcache.internal.write.WriteSender;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One cache. It builds each part from the parts that it needs, and drives their periodic work. Only
 * the views refer to it, to reach the path that serves a call.
 */
final class CacheEngine<K, V> {
  final LocalCache<K, V> cache;
  final Node node;
  final @Nullable Origin<K, V> origin;
  final EventDispatcher<K> events;
  final WritePath<K, V> writes;
  final WritePath<K, V> asyncWrites;
  final FencedWriter<K, V> fencedWrites;
  final AtomicUpdater<K, V> updater;
  final FailureReporter<K, V> failures;
  final ChangeApplier<K, V> applier;
  final TransactionRegistry transactions;
  final Participant<K, V> participant;
  final TieredCache<K, V> view;

  /** Ends the cache's subscription to row changes. */
  volatile Runnable stopFollowing = () -> {};

  private final OriginGuard guard;
  private final @Nullable BloomKeeper<K> bloom;
  private final CacheAuditor<K, V> audits;
  private final CacheRegistry registry;

  /** Copies what it needs from the settings, which their builder may go on to alter. */
  CacheEngine(
      CacheSettings<K, V> settings,
      @Nullable Origin<K, V> origin,
      Node shared,
      RefreshLimit refreshLimit,
      Refiller refiller,
      Auditor auditor,
      CacheRegistry registry,
      TransactionRegistry transactions) {
    this.origin = origin;

    this.registry = registry;
    this.transactions = transactions;
    Scheduler scheduler = shared.scheduler();
    guard =
        new OriginGuard(LocalCache.describe(settings.name), settings.limits(), scheduler.clock());
    cache = settings.newLocalCache(origin != null, scheduler.steps());
    node = shared.tracedBy(cache.trace);
    events = new EventDispatcher<>(cache, List.copyOf(settings.listeners), scheduler);
    bloom =
        settings.bloomGuard == null
            ? null
            : new BloomKeeper<>(
                cache.name,
                settings.bloomGuard,
                cache.keys::textOf,
                shared.l2(),
                node.feed(),
                node.watchdog(),
                scheduler);

    applier =
        new ChangeApplier<>(
            cache, node.recentChanges(), bloom, guard.failingKeys, events, refiller);
    var sender = new WriteSender<>(cache, node, applier);
    var order = new ChangeOrder(cache);
    writes = new WritePath<>(cache, order, sender, false);
    asyncWrites = new WritePath<>(cache, order, sender, true);
    fencedWrites = new FencedWriter<>(cache, node, order, sender);
    participant = new Participant<>(cache, node, writes, fencedWrites);
    updater = new AtomicUpdater<>(cache, node, order, sender, guard.limits.timeoutMillis());

    var completer = new LoadCompleter<>(cache, node, sender, guard.failingKeys);
    var loads = new LoadRunner<>(cache, node, guard, completer);
    var misses =
        new MissHandler<>(cache, node, bloom == null ? key -> false : bloom::excludes, loads);
    int concurrent = guard.limits.concurrent();
    Refresher<K, V> refresher =
        origin == null
            ? null
            : new Refresher<>(cache, origin, misses, refreshLimit, events, scheduler, concurrent);
    int originAudits = settings.originAudits();
    OriginProbe<K, V> probe =
        origin == null || originAudits == 0
            ? null
            : new OriginProbe<>(cache, node, origin, guard, loads);
    audits = new CacheAuditor<>(auditor, cache, writes, probe, originAudits);
    failures = new FailureReporter<>(cache, node, guard.outageRule, sender);
    ReadPath<K, V> reads =
        new ReadPath<>(cache, node, misses, refresher, settings.fallback, settings.strictReads);
    view = new DefaultTieredCache<>(this, new PathSelector<>(this, reads, true));
  }

  Optional<BloomKeeper<K>> bloom() {
    return Optional.ofNullable(bloom);
  }

  Origin<K, V> requireOrigin(String call) {
    if (origin == null) {
      throw new IllegalStateException(call + " needs a loader, but " + cache + " has none");
    }
    return origin;
  }

  CacheStats snapshot() {
    return cache.stats.snapshot(cache.l1, guard);
  }

  void tick() {
    guard.tick();

    bloom().ifPresent(BloomKeeper::tick);
  }

  void report(List<Health.Problem> problems) {
    guard.report(problems);

    bloom().ifPresent(keeper -> keeper.report(problems));
  }

  void close() {
    stopFollowing.run();
    cache.close();
    registry.unregister(this);
    audits.close();
    bloom().ifPresent(BloomKeeper::close);
    cache.stats.close();
  }
}
