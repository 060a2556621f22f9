package io.tieredcache.internal.engine;

import io.tieredcache.CacheBuilder;
import io.tieredcache.Health;
import io.tieredcache.ManagerStats;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.ValueType;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.internal.bloom.BloomKeeper;
import io.tieredcache.internal.key.KeySpellings;
import io.tieredcache.internal.l1.HeapBudget;
import io.tieredcache.internal.l1.RecentChanges;
import io.tieredcache.internal.l2.InProcessL2;
import io.tieredcache.internal.l2.SharedTier;
import io.tieredcache.internal.l2.Watchdog;
import io.tieredcache.internal.origin.RefreshLimit;
import io.tieredcache.internal.redis.RedisStore;
import io.tieredcache.internal.redis.transport.RedisClients;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.internal.runtime.Threads;
import io.tieredcache.internal.sync.LocalState;
import io.tieredcache.internal.sync.SharedL2;
import io.tieredcache.internal.sync.Waiter;
import io.tieredcache.spi.Change;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The manager: one JVM's caches, and what they share. */
public final class Node implements TieredCacheManager, LocalState {
  private static final Logger log = LoggerFactory.getLogger(TieredCacheManager.class);

  final Clock clock;
  final SharedTier shared;
  final Watchdog watchdog;
  final RecentChanges recentChanges;
  final boolean hasRedis;
  private final ManagerAccess access;
  final ClassLoader classLoader;
  final List<String> allowedPackages;

  /** Runs the short steps of calls for which no thread waits. */
  final Executor steps;

  /** Runs tasks that may block, on the manager's own threads. */
  final Executor workers;

  /** Runs user code that may block, on the user's executor if there is one. */
  final Executor background;

  final boolean hasUsersExecutor;
  final Confirmation confirmation;
  final RefreshLimit refreshLimit;

  private final String namespace;
  private final Threads threads;
  private final Map<String, Engine<?, ?>> engines = new ConcurrentHashMap<>();
  private final List<Consumer<TieredCache<?, ?>>> cacheObservers = new ArrayList<>();
  private final Pauses pauses;
  private final AtomicBoolean closed = new AtomicBoolean();

  private Node(NodeSettings settings, Threads threads, RedisClients.@Nullable Client redis) {
    this.threads = threads;
    namespace = settings.namespace;
    classLoader = settings.classLoader;
    allowedPackages = List.copyOf(settings.allowedPackages);
    clock = new Clock(settings.timekeeper != null ? settings.timekeeper : threads);
    pauses = new Pauses(clock);
    recentChanges = new RecentChanges(clock);
    hasRedis = redis != null;
    access =
        new DefaultManagerAccess(this, settings.timekeeper != null ? settings.timekeeper : threads);
    steps = threads::runStep;
    Executor chosen = settings.executor;
    workers = threads::runBlocking;
    hasUsersExecutor = chosen != null;
    // By way of a worker, since an executor may block or run the task on the submitting thread.
    background =
        chosen == null
            ? workers
            : task -> workers.execute(() -> Threads.run(chosen, task, Runnable::run));
    refreshLimit = new RefreshLimit(settings.maximumConcurrentRefreshes, steps);
    if (redis == null) {
      log.warn(
          "Namespace {} has no Redis, so its caches are private to this JVM",
          Text.quote(namespace));
      shared = new InProcessL2(clock, change -> apply(List.of(change), false));
    } else {
      RedisStore store =
          new RedisStore(
              namespace, redis, threads, Millis.of(settings.redisTimeout), settings.backupBudget);
      shared =
          new SharedL2(
              store, this, clock, threads::runBlocking, Waiter.PARKING, settings.forSync());
    }
    watchdog = new Watchdog(clock, shared);
    confirmation = new Confirmation(shared, clock);
  }

  public static Node start(NodeSettings settings) {
    RedisClients.Client redis = settings.redis == null ? null : settings.redis.get();
    Threads threads = new Threads(settings.classLoader);
    Node node;
    try {
      node = new Node(settings, threads, redis);
    } catch (RuntimeException e) {
      if (redis != null) {
        redis.close();
      }
      throw e;
    }
    try {
      node.clock.everyTick(node::tick);
      node.shared.start();
      node.confirmation.tick();
      return node;
    } catch (RuntimeException e) {
      node.close();
      throw e;
    }
  }

  private void tick() {
    confirmation.tick();
    shared.tick();
    watchdog.tick();
    engines.values().forEach(Engine::tick);
    if (HeapBudget.OF_THIS_JVM.takePressure()) {
      steps.execute(HeapBudget.OF_THIS_JVM::rebalance); // Evicting may take a while.
    }
  }

  /** Runs a step of a waiting call after a pause, or at once when the node closes. */
  void pause(long millis, Runnable step) {
    pauses.add(millis, step);
  }

  @Override
  public <T> T unwrap(Class<T> type) {
    return type == ManagerAccess.class ? type.cast(access) : TieredCacheManager.super.unwrap(type);
  }

  @Override
  public void apply(List<Change> changes, boolean announce) {
    for (Change change : changes) {
      recentChanges.note(change);
      if (change.cache().equals(SharedTier.INTERNAL_CACHE)) {
        engines.values().forEach(engine -> engine.informBloomFilter(change));
      } else {
        Engine<?, ?> engine = engines.get(change.cache());
        if (engine != null) {
          engine.applyRemote(change, announce);
        }
      }
    }
  }

  @Override
  public void forget(boolean announce) {
    recentChanges.noteEverything();
    engines.values().forEach(engine -> engine.forget(announce));
  }

  @Override
  public void forgetCache(String cache) {
    if (cache.equals(SharedTier.INTERNAL_CACHE)) {
      // Its changes are the signals of all Bloom filters.
      engines.values().stream()
          .map(engine -> engine.bloom)
          .filter(Objects::nonNull)
          .forEach(BloomKeeper::onMissedChanges);
      return;
    }
    recentChanges.note(new Change(Change.Kind.INVALIDATE, cache, null));
    Engine<?, ?> engine = engines.get(cache);
    if (engine != null) {
      engine.forget(true);
    }
  }

  /** A cache that is not built yet may be untyped, and this node may be the one that imports. */
  @Override
  public List<Change> spellingsOf(Change outside) {
    Engine<?, ?> engine = engines.get(outside.cache());
    String sent = outside.key();
    if (sent == null || (engine != null && !engine.keys.isUntyped())) {
      return List.of(outside);
    }
    return KeySpellings.textsOf(sent).stream()
        .map(
            text ->
                new Change(
                    outside.kind(), outside.cache(), text, outside.owner(), outside.holdMillis()))
        .toList();
  }

  synchronized void register(Engine<?, ?> engine) {
    checkOpen();
    if (engines.putIfAbsent(engine.name, engine) != null) {
      throw new IllegalStateException(
          "Namespace " + Text.quote(namespace) + " already has a " + engine.subject);
    }
    cacheObservers.forEach(observer -> observer.accept(engine.view()));
  }

  void unregister(Engine<?, ?> engine) {
    engines.remove(engine.name, engine);
  }

  /** Shows the observer each cache that exists, and each that is built later. */
  public synchronized void observeCaches(Consumer<TieredCache<?, ?>> observer) {
    cacheObservers.add(observer);
    caches().forEach(observer);
  }

  private void checkOpen() {
    if (closed.get()) {
      throw new IllegalStateException(
          "The manager of namespace " + Text.quote(namespace) + " is closed");
    }
  }

  @Override
  public String namespace() {
    return namespace;
  }

  @Override
  public <K, V> CacheBuilder<K, V> cache(String name, Class<K> keyType, Class<V> valueType) {
    return new CacheSettings<>(this, name, keyType, valueType);
  }

  @Override
  public <K, V> CacheBuilder<K, V> cache(String name, Class<K> keyType, ValueType<V> valueType) {
    return new CacheSettings<>(this, name, keyType, valueType.type());
  }

  @Override
  public Collection<TieredCache<?, ?>> caches() {
    return engines.values().stream().<TieredCache<?, ?>>map(Engine::view).toList();
  }

  @Override
  public void sync() {
    checkOpen();
    Futures.await(shared.sync());
  }

  @Override
  public CompletableFuture<Void> syncAsync() {
    return Futures.detach(
        () -> {
          checkOpen();
          return shared.sync();
        },
        steps);
  }

  @Override
  public Health health() {
    List<Health.Problem> problems = new ArrayList<>();
    shared.report(problems);
    engines.values().forEach(engine -> engine.report(problems));
    return new Health(problems);
  }

  @Override
  public ManagerStats stats() {
    return shared.stats();
  }

  @Override
  public void close() {
    synchronized (this) {
      if (closed.getAndSet(true)) {
        return;
      }
    }
    clock.stop();
    confirmation.close();
    engines.values().forEach(Engine::close);
    pauses.close();
    watchdog.close();
    // The clients give up waiting for their threads if this one is interrupted.
    boolean interrupted = Thread.interrupted();
    try {
      shared.close();
    } finally {
      threads.close();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
