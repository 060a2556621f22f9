package io.tieredcache.internal.manager;

import io.tieredcache.CacheStats;
import io.tieredcache.Health;
import io.tieredcache.TieredCache;
import io.tieredcache.internal.bloom.BloomKeeper;
import io.tieredcache.internal.cache.CacheState;
import io.tieredcache.internal.cache.CallerFactory;
import io.tieredcache.internal.cache.EventDispatcher;
import io.tieredcache.internal.cache.ExpiryPolicy;
import io.tieredcache.internal.cache.KeyMapper;
import io.tieredcache.internal.cache.StatsCounter;
import io.tieredcache.internal.cache.ValueMapper;
import io.tieredcache.internal.l1.HeapBudget;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.origin.FailingKeys;
import io.tieredcache.internal.origin.OriginGuard;
import io.tieredcache.internal.origin.OutageRule;
import io.tieredcache.internal.read.BloomScreen;
import io.tieredcache.internal.read.FailureReporter;
import io.tieredcache.internal.read.LoadCompleter;
import io.tieredcache.internal.read.LoadRunner;
import io.tieredcache.internal.read.MissHandler;
import io.tieredcache.internal.read.Origin;
import io.tieredcache.internal.read.ReadPath;
import io.tieredcache.internal.read.Refresher;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Scheduler;
import io.tieredcache.internal.write.AtomicUpdater;
import io.tieredcache.internal.write.ChangeApplier;
import io.tieredcache.internal.write.ChangeOrder;
import io.tieredcache.internal.write.FencedWriter;
import io.tieredcache.internal.write.KeyQueue;
import io.tieredcache.internal.write.WriteFactory;
import io.tieredcache.internal.write.WritePath;
import io.tieredcache.internal.write.WriteSender;
import io.tieredcache.spi.ValueCodec;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One cache. It builds each part from the parts that it needs, and drives their periodic work. Only
 * the views refer to it, to reach the path that serves a call.
 */
final class CacheEngine<K, V> {
  final CacheState cache;
  final @Nullable Origin<K, V> origin;
  final KeyMapper<K> keys;
  final ValueCodec<V> codec;
  final LocalTier<K, V> l1;
  final CallerFactory callers;
  final StatsCounter stats;
  final EventDispatcher<K> events;
  final WritePath<K, V> writes;
  final WritePath<K, V> asyncWrites;
  final FencedWriter<K, V> fencedWrites;
  final AtomicUpdater<K, V> updater;
  final FailureReporter<K, V> failures;
  final ChangeApplier<K, V> applier;
  final TieredCache<K, V> view;

  private final OriginGuard guard;
  private final FailingKeys failingKeys;
  private final @Nullable BloomKeeper<K> bloom;

  private final Consumer<CacheEngine<?, ?>> onClose;

  CacheEngine(CacheSettings<K, V> settings, NodeParts node, Consumer<CacheEngine<?, ?>> onClose) {
    this.onClose = onClose;
    L2 l2 = node.l2();
    Scheduler scheduler = node.scheduler();
    Clock clock = scheduler.clock();
    Executor steps = scheduler.steps();
    ExpiryPolicy<K, V> expiry = settings.expiry();
    long timeout = settings.limits().timeoutMillis();

    // What both paths use.
    cache = new CacheState(settings.name());
    origin = settings.origin();
    keys = new KeyMapper<>(cache, settings.keyCodec(), settings.keyValidator());
    codec = settings.values().codec();
    var values = new ValueMapper<>(cache, settings.values(), expiry);
    callers = new CallerFactory(cache, steps, settings.context());
    stats = new StatsCounter(cache);
    events =
        new EventDispatcher<>(cache, keys, clock, settings.listeners(), scheduler::runUserCode);
    guard = new OriginGuard(cache.toString(), settings.limits(), clock);
    failingKeys = new FailingKeys(cache.toString(), clock);
    bloom =
        settings.bloomGuard() == null
            ? null
            : new BloomKeeper<>(
                cache.name(),
                settings.bloomGuard(),
                keys::textOf,
                l2,
                node.feed(),
                node.watchdog(),
                scheduler);
    // This joins the heap budget, so it comes after all that can refuse a setting.
    l1 = localTierOf(settings);

    // The write path.
    applier =
        new ChangeApplier<>(keys, l1, node.recentChanges(), bloom, failingKeys, stats, events);
    var factory = new WriteFactory<>(cache.name(), l1, values, expiry, stats);
    var sender = new WriteSender<>(cache, l1, l2, applier, scheduler);
    var queue = new KeyQueue(cache);
    var order = new ChangeOrder(cache, queue);
    writes = new WritePath<>(cache, keys, factory, order, sender, steps, false);
    asyncWrites = new WritePath<>(cache, keys, factory, order, sender, steps, true);
    fencedWrites =
        new FencedWriter<>(
            cache,
            keys,
            values,
            l1,
            l2,
            node.feed(),
            node.recentChanges(),
            factory,
            order,
            sender,
            stats,
            scheduler);
    updater =
        new AtomicUpdater<>(
            cache,
            keys,
            values,
            l1,
            node.trust(),
            l2,
            factory,
            order,
            queue,
            sender,
            stats,
            node.watchdog(),
            scheduler,
            timeout);

    // The read path.
    var outageRule = new OutageRule(cache.toString(), settings.outageRule());
    var completer = new LoadCompleter<>(cache, l2, factory, sender, failingKeys, stats, clock);
    var loads =
        new LoadRunner<>(
            cache, keys, guard, outageRule, completer, stats, node.watchdog(), scheduler, timeout);
    var screen =
        new BloomScreen(bloom == null ? key -> false : bloom::excludes, node.feed(), stats);
    var misses =
        new MissHandler<>(
            cache,
            values,
            expiry,
            l1,
            node.trust(),
            l2,
            screen,
            loads,
            completer,
            callers,
            stats,
            scheduler);
    Refresher<K, V> refresher =
        origin == null
            ? null
            : new Refresher<>(
                cache,
                origin,
                misses,
                node.refreshLimit(),
                callers,
                events,
                scheduler,
                settings.limits().concurrent());
    failures =
        new FailureReporter<>(
            cache, keys, values, expiry, l1, l2, outageRule, factory, sender, stats, scheduler);
    ReadPath<K, V> reads =
        new ReadPath<>(
            cache,
            keys,
            values,
            expiry,
            l1,
            node.trust(),
            misses,
            refresher,
            settings.fallback(),
            callers,
            stats,
            clock,
            settings.strictReads() ? node.feed() : null);

    view = new DefaultTieredCache<>(this, reads, node);
  }

  private static <K, V> LocalTier<K, V> localTierOf(CacheSettings<K, V> settings) {
    return switch (settings.values().measure()) {
      case ENTRIES -> new LocalTier<>(settings.maximum(), false);
      case WEIGHT -> new LocalTier<>(settings.maximum(), true);
      case HEAP -> new LocalTier<>(HeapBudget.OF_THIS_JVM);
    };
  }

  String name() {
    return cache.name();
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
    return stats.snapshot(l1, guard);
  }

  void tick() {
    guard.tick();
    failingKeys.tick();
    bloom().ifPresent(BloomKeeper::tick);
  }

  void report(List<Health.Problem> problems) {
    guard.report(problems);
    failingKeys.report(problems);
    bloom().ifPresent(keeper -> keeper.report(problems));
  }

  void close() {
    cache.close();
    l1.close();
    onClose.accept(this);
    bloom().ifPresent(BloomKeeper::close);
    stats.close();
  }
}
