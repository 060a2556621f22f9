package io.tieredcache.internal.manager;

import static java.util.Objects.requireNonNullElse;

import io.tieredcache.CacheBuilder;
import io.tieredcache.CacheTransaction;
import io.tieredcache.Health;
import io.tieredcache.Inspector;
import io.tieredcache.ManagerStats;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.ValueType;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.adapter.RowSubscriber;
import io.tieredcache.adapter.TransactionAccess;
import io.tieredcache.internal.audit.Auditor;
import io.tieredcache.internal.cache.Node;
import io.tieredcache.internal.cache.TrustWindow;
import io.tieredcache.internal.inspect.DefaultInspector;
import io.tieredcache.internal.inspect.Invalidations;
import io.tieredcache.internal.inspect.LocalNode;
import io.tieredcache.internal.inspect.Registrar;
import io.tieredcache.internal.key.KeyCodec;
import io.tieredcache.internal.l1.HeapBudget;
import io.tieredcache.internal.l1.RecentChanges;
import io.tieredcache.internal.l2.InProcessL2;
import io.tieredcache.internal.l2.InProcessReader;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.L2Reader;
import io.tieredcache.internal.l2.ManagedL2;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.Watchdog;
import io.tieredcache.internal.origin.RefreshLimit;
import io.tieredcache.internal.read.Origin;
import io.tieredcache.internal.redis.RedisStore;
import io.tieredcache.internal.redis.transport.RedisClients;
import io.tieredcache.internal.rows.CacheSubscriber;
import io.tieredcache.internal.rows.RowFollower;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.internal.runtime.RetryTimer;
import io.tieredcache.internal.runtime.Scheduler;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.internal.runtime.Threads;
import io.tieredcache.internal.sync.SharedL2;
import io.tieredcache.internal.sync.SyncSettings;
import io.tieredcache.internal.sync.Waiter;
import io.tieredcache.internal.tag.TagCheckingL2;
import io.tieredcache.internal.tag.TagUsage;
import io.tieredcache.internal.transaction.TransactionRegistry;
import io.tieredcache.internal.types.AllowedClasses;
import io.tieredcache.internal.value.DefaultValueCodec;
import io.tieredcache.internal.write.Refiller;
import io.tieredcache.spi.Timekeeper;
import io.tieredcache.spi.ValueCodec;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One node. It starts, drives and closes what its caches share. */
final class DefaultCacheManager implements TieredCacheManager, ManagerAccess {
  private static final Logger log = LoggerFactory.getLogger(TieredCacheManager.class);

  private final String namespace;
  private final ClassLoader classLoader;
  private final List<String> allowedPackages;
  private final Threads threads;
  private final Timekeeper timekeeper;
  private final Scheduler scheduler;
  private final RecentChanges recentChanges;
  private final CacheRegistry registry;
  private final ManagedL2 l2;
  private final Node node;
  private final RefreshLimit refreshLimit;
  private final Refiller refiller;
  private final @Nullable RowFollower rows;
  private final Inspector inspector;
  private final @Nullable Registrar registrar;
  private final Auditor auditor;
  private final TransactionRegistry transactions;
  final TagUsage tagUsage;

  private final TagInvalidator tags;

  private DefaultCacheManager(DefaultManagerBuilder settings, RedisClients.@Nullable Client redis) {
    namespace = settings.namespace;
    classLoader = settings.classLoader;
    allowedPackages = List.copyOf(settings.allowedPackages);
    threads = new Threads(classLoader);
    timekeeper = requireNonNullElse(settings.timekeeper, threads);
    Clock clock = new Clock(timekeeper);
    scheduler =
        new Scheduler(
            clock,
            new RetryTimer(clock),
            threads::runStep,
            threads::runBlocking,
            settings.executor);
    recentChanges = new RecentChanges(clock);
    tagUsage = new TagUsage(recentChanges);
    tags = new TagInvalidator(this::openTagCache);
    registry = new CacheRegistry(namespace, recentChanges, tagUsage);
    Duration repeat = settings.repeatInvalidationsAfter;
    long repeatMillis = repeat == null ? 0 : Millis.of(repeat);
    RedisStore store = null;
    Supplier<L2Reader> readers;
    if (redis == null) {
      log.warn(
          "Namespace {} has no Redis, so its caches are private to this JVM",
          Text.quote(namespace));
      var inProcess = new InProcessL2(clock, change -> registry.apply(List.of(change), false));
      l2 = inProcess;
      readers = () -> new InProcessReader(inProcess);
    } else {
      store =
          new RedisStore(
              namespace, redis, threads, Millis.of(settings.redisTimeout), settings.backupBudget);
      readers = store::openReader;
      l2 =
          new SharedL2(
              store,
              registry,
              clock,
              threads::runBlocking,
              Waiter.PARKING,
              new SyncSettings(namespace, settings.bus, repeatMillis, SyncSettings.Limits.DEFAULT));
    }
    L2 checked = new TagCheckingL2(l2, tagUsage);
    refiller = new Refiller(checked, scheduler);
    registry.refillWith(refiller);
    node =
        new Node(
            checked,
            l2,
            new TrustWindow(l2, clock),
            recentChanges,
            new Watchdog(clock, l2),
            scheduler);
    transactions = new TransactionRegistry(node);
    refreshLimit = new RefreshLimit(settings.maximumConcurrentRefreshes, scheduler.steps());
    rows =
        settings.rowSource == null
            ? null
            : new RowFollower(settings.rowSource, l2, clock, InstantSource.system(), repeatMillis);
    long id = store == null ? InProcessReader.NODE_ID : store.writer();
    LocalNode local =
        new LocalNode(
            id, LocalNode.nameOr(settings.nodeName), node, registry::localCaches, this::health);
    inspector = new DefaultInspector(namespace, readers, local);
    registrar = store == null ? null : new Registrar(local, store::register, threads::runBlocking);
    if (registrar != null) {
      registry.observe(cache -> registrar.noteNewCache());
    }
    auditor = new Auditor(node, settings.auditsPerSecond, inspector, this::health);
  }

  static DefaultCacheManager start(DefaultManagerBuilder settings) {
    RedisClients.Client redis = settings.redis == null ? null : settings.redis.get();
    DefaultCacheManager manager;
    try {
      manager = new DefaultCacheManager(settings, redis);
    } catch (RuntimeException e) {
      if (redis != null) {
        redis.close();
      }
      throw e;
    }
    try {
      manager.scheduler.clock().everyTick(manager::tick);
      manager.l2.start();
      manager.node.trust().tick();
      if (manager.rows != null) {
        manager.rows.start(Threads.factory("rows", manager.classLoader));
      }
      if (manager.registrar != null) {
        manager.registrar.start();
      }
      return manager;
    } catch (RuntimeException e) {
      manager.close();
      throw e;
    }
  }

  private void tick() {
    node.trust().tick();
    l2.tick();
    node.watchdog().tick();
    if (registrar != null) {
      registrar.tick();
    }
    auditor.tick();
    registry.engines().forEach(CacheEngine::tick);
    if (HeapBudget.OF_THIS_JVM.takePressure()) {
      scheduler.steps().execute(HeapBudget.OF_THIS_JVM::rebalance); // Evicting may take a while.
    }
  }

  @Override
  public String namespace() {
    return namespace;
  }

  @Override
  public <K, V> CacheBuilder<K, V> cache(String name, Class<K> keyType, Class<V> valueType) {
    return new DefaultCacheBuilder<>(name, keyType, valueType, this);
  }

  @Override
  public <K, V> CacheBuilder<K, V> cache(String name, Class<K> keyType, ValueType<V> valueType) {
    return new DefaultCacheBuilder<>(name, keyType, valueType.type(), this);
  }

  /** Returns what the manager allows all its caches, and these packages and classes. */
  AllowedClasses allowing(List<String> packages, Collection<Class<?>> classes) {
    List<String> all = Stream.concat(allowedPackages.stream(), packages.stream()).toList();
    return AllowedClasses.of(classLoader, all, classes);
  }

  <K, V> TieredCache<K, V> open(CacheSettings<K, V> settings, @Nullable Origin<K, V> origin) {
    var engine =
        new CacheEngine<>(
            settings, origin, node, refreshLimit, refiller, auditor, registry, transactions);
    try {
      registry.register(engine);
      if (!settings.followed.isEmpty()) {
        engine.stopFollowing =
            followRows(new CacheSubscriber<>(engine.view, List.copyOf(settings.followed)));
      }
    } catch (RuntimeException e) {
      engine.close();
      throw e;
    }
    engine.tick();
    return engine.view;
  }

  @Override
  public Collection<TieredCache<?, ?>> caches() {
    return registry.caches();
  }

  @Override
  public void invalidateTags(Collection<String> changed) {
    tags.invalidate(changed);
  }

  @Override
  public TieredCache<String, ?> tagCache() {
    return tags.cache();
  }

  private CacheEngine<String, ?> openTagCache() {
    registry.checkOpen();
    var settings =
        new CacheSettings<String, String>(L2.TAG_CACHE, String.class, String.class, this);
    settings.maximumSize = 0L;
    return new CacheEngine<>(
        settings, null, node, refreshLimit, refiller, auditor, registry, transactions);
  }

  @Override
  public CacheTransaction beginTransaction() {
    registry.checkOpen();
    return transactions.begin();
  }

  @Override
  public void sync() {
    Futures.await(startSync());
  }

  @Override
  public CompletableFuture<Void> syncAsync() {
    return Futures.detach(this::startSync, scheduler.steps());
  }

  private CompletableFuture<Void> startSync() {
    registry.checkOpen();
    return l2.sync();
  }

  @Override
  public Health health() {
    List<Health.Problem> problems = new ArrayList<>();
    l2.report(problems);
    if (rows != null) {
      rows.report(problems);
    }
    registry.engines().forEach(engine -> engine.report(problems));
    return new Health(problems);
  }

  @Override
  public ManagerStats stats() {
    Map<ManagerStats.Count, Long> counts = new HashMap<>(l2.counts());
    if (rows != null) {
      counts.putAll(rows.counts());
    }
    return new ManagerStats(counts);
  }

  @Override
  public Inspector inspector() {
    registry.checkOpen();
    return inspector;
  }

  @Override
  public void close() {
    if (!registry.close()) {
      return;
    }
    if (rows != null) {
      rows.close();
    }
    scheduler.clock().stop();
    node.trust().close();
    registry.engines().forEach(CacheEngine::close);
    tags.close();
    scheduler.retries().close();
    node.watchdog().close();
    // The clients give up waiting for their threads if this one is interrupted.
    boolean interrupted = Thread.interrupted();
    try {
      if (registrar != null) {
        registrar.close();
      }
      l2.close();
    } finally {
      threads.close();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @Override
  public Fence fence() {
    return recentChanges.fence();
  }

  @Override
  public boolean mayHaveLostLocks(Duration within) {
    return recentChanges.missedChangesWithin(within);
  }

  @Override
  public List<Long> terms() {
    return l2 instanceof InProcessL2 ? List.of() : l2.places().stream().map(Place::term).toList();
  }

  @Override
  public TransactionAccess newTransaction(Fence fence) {
    return transactions.create(fence);
  }

  @Override
  public Runnable followTransactions(Supplier<@Nullable TransactionAccess> ofThisThread) {
    return transactions.follow(ofThisThread);
  }

  @Override
  public @Nullable TransactionAccess begunTransaction() {
    return transactions.begunHere();
  }

  @Override
  public Timekeeper timekeeper() {
    return timekeeper;
  }

  @Override
  public ValueCodec<Object> valueCodec(Collection<Class<?>> classes) {
    return DefaultValueCodec.of(Object.class, allowing(List.of(), classes));
  }

  @Override
  public Function<Object, String> keyEncoder() {
    return KeyCodec.of(Object.class, allowing(List.of(), List.of()))::encode;
  }

  @Override
  public void invalidateByText(String cache, @Nullable String keyText) {
    registry.checkOpen();
    Invalidations.run(Invalidations.ofKey(cache, keyText), l2, registry);
  }

  @Override
  public void observeCaches(Consumer<TieredCache<?, ?>> observer) {
    registry.observe(observer);
  }

  @Override
  public boolean followsRows() {
    return rows != null;
  }

  @Override
  public Runnable followRows(RowSubscriber subscriber) {
    if (rows != null) {
      return rows.subscribe(subscriber);
    } else if (l2 instanceof InProcessL2) {
      return () -> {}; // An application's tests run without servers, on the same caches.
    }
    throw new IllegalArgumentException(
        "it follows a table, but the manager has no rowSource (tieredcache.debezium-topics)");
  }
}
