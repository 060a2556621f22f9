package io.tieredcache.internal.engine;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.Health;
import io.tieredcache.LoadException;
import io.tieredcache.TieredCacheException;
import io.tieredcache.adapter.Fence;
import io.tieredcache.internal.bloom.BloomKeeper;
import io.tieredcache.internal.key.KeyCodec;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.HeapBudget;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.l2.Op;
import io.tieredcache.internal.l2.SharedTier;
import io.tieredcache.internal.origin.FailingKeys;
import io.tieredcache.internal.origin.OriginGuard;
import io.tieredcache.internal.origin.Outages;
import io.tieredcache.internal.origin.Turn;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.internal.types.AllowedClasses;
import io.tieredcache.spi.Change;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One cache: its parts, and the few moves on them that all paths share. */
final class Engine<K, V> {

  final String name;
  final String subject;
  final Node node;
  final Clock clock;
  final Confirmation confirmation;
  final SharedTier shared;
  final LocalTier<K, V> local;
  final KeyCodec<K> keys;
  final Values<K, V> values;
  final Lifetimes<K, V> lifetimes;
  final Counters counters = new Counters();
  final Listeners<K> listeners;
  final Supplier<Executor> context;

  final Predicate<? super K> keyValidator;
  final @Nullable BloomKeeper<K> bloom;
  final OriginGuard guard;
  final Outages outages;
  final FailingKeys failingKeys;
  final UncachedResults uncached;
  final long loadTimeoutMillis;
  final @Nullable BiFunction<? super K, ? super LoadException, ? extends @Nullable V> fallback;
  final @Nullable Origin<K, V> origin;
  final @Nullable Refresher<K, V> refresher;

  final ReadPath<K, V> reads = new ReadPath<>(this);
  final WritePath<K, V> writes = new WritePath<>(this, false);
  final WritePath<K, V> asyncWrites = new WritePath<>(this, true);
  final ChangeOrder order;

  final Turns<K> turns;

  private final BlockingView<K, V> view;
  private volatile boolean closed;

  Engine(CacheSettings<K, V> settings, @Nullable Origin<K, V> origin) {
    this.origin = origin;
    name = settings.name;
    subject = "cache " + Text.quote(name);
    node = settings.node;
    clock = node.clock;
    confirmation = node.confirmation;
    shared = node.shared;

    AllowedClasses allowed =
        AllowedClasses.of(node.classLoader, settings.allowedPackages, settings.allowedClasses);
    KeyCodec<K> codec = KeyCodec.of(settings.keyType, allowed);
    keys = codec;
    lifetimes = new Lifetimes<>(settings, origin != null);
    values = new Values<>(subject, settings, allowed, lifetimes);
    listeners =
        new Listeners<>(
            subject, settings.listeners, node, key -> codec.own(key, codec.encode(key)));
    context = settings.context;
    keyValidator = settings.keyValidator;
    bloom =
        settings.bloomGuard == null
            ? null
            : new BloomKeeper<>(
                name,
                settings.bloomGuard,
                codec::encode,
                new BloomKeeper.Services(shared, node.watchdog, clock, node.background));
    guard =
        new OriginGuard(
            subject,
            new OriginGuard.Limits(
                settings.maximumConcurrentLoads,
                Objects.requireNonNullElse(settings.maximumLoadsPerSecond, 0),
                Millis.of(settings.loadTimeout),
                settings.breakerFailures,
                settings.breakerDelay),
            clock);
    outages = new Outages(subject, settings.outageRule);
    failingKeys = new FailingKeys(subject, clock);
    uncached = new UncachedResults(subject, counters.uncachedResults);
    order = new ChangeOrder(subject);
    loadTimeoutMillis = Millis.of(settings.loadTimeout);
    fallback = settings.fallback;
    turns = new Turns<>(subject);
    refresher =
        origin == null ? null : new Refresher<>(this, origin, settings.maximumConcurrentLoads);
    view = new BlockingView<>(this, settings.strictReads);
    // Last, since it joins the heap budget, which an invalid setting must not leave it in.
    local = localTierOf(settings);
  }

  private static <K, V> LocalTier<K, V> localTierOf(CacheSettings<K, V> settings) {
    if (settings.maximumWeight != null) {
      return new LocalTier<>(settings.maximumWeight, true);
    }
    return settings.maximumSize != null
        ? new LocalTier<>(settings.maximumSize, false)
        : new LocalTier<>(HeapBudget.OF_THIS_JVM);
  }

  BlockingView<K, V> view() {
    return view;
  }

  /**
   * The hit path. Null means "take the long way". It reads the clock, since no timer can be relied
   * on to have run after a pause of the JVM.
   */
  @Nullable Entry<V> hit(K key) {
    Entry<V> entry = local.findValue(key);
    if (entry == null || clock.now() >= Math.min(entry.quietUntil, confirmation.trustedUntil)) {
      return null;
    }
    local.countHit(key, entry, counters.l1Hits.increment());
    return entry;
  }

  @Nullable Entry<V> findFresh(K key) {
    Entry<V> entry = local.find(key);
    long now = clock.now();
    return entry != null && now < confirmation.freshUntil(entry) && !confirmation.mustCatchUp(now)
        ? entry
        : null;
  }

  boolean hasChangedSince(String text, Fence fence) {
    return node.recentChanges.mayHaveChanged(name, text, fence);
  }

  int hitsOf(K key) {
    Entry<V> entry = lifetimes.dependOnHits() ? local.findValue(key) : null;
    return entry == null ? 0 : entry.hits();
  }

  String textOf(K key) {
    return keys.encode(requireNonNull(key, "key"));
  }

  K copyOf(K key) {
    return keys.own(key, textOf(key));
  }

  String textOfStorable(K key) {
    String text = textOf(key);
    if (!keyValidator.test(key)) {
      throw new IllegalArgumentException(
          "The keyValidator of " + subject + " rejects key " + Text.quote(text));
    }
    return text;
  }

  Origin<K, V> requireOrigin(String call) {
    if (origin == null) {
      throw new IllegalStateException(call + " needs a loader, but " + subject + " has none");
    }
    return origin;
  }

  Caller detachedCaller() {
    return new Caller.Detached(node, context.get(), Turn.current());
  }

  LoadException timedOut(String waitedFor) {
    String why =
        closed ? "was closed while it waited" : "waited " + loadTimeoutMillis + " ms (loadTimeout)";
    return new LoadException(
        LoadException.Reason.TIMED_OUT, "The " + subject + " " + why + " for " + waitedFor, null);
  }

  TieredCacheException interrupted() {
    return new TieredCacheException(
        "Interrupted while waiting for " + subject, new InterruptedException());
  }

  /** Prepares a loaded value to be stored. One that cannot be must still reach its caller. */
  Values.Draft<V> draftOfResult(K key, @Nullable V value, int hits) {
    try {
      return values.draft(key, value, hits, null);
    } catch (RuntimeException | Error e) {
      uncached.report(requireNonNull(value), e);
      return Values.Draft.nothing();
    }
  }

  /** Starts a change of the keys, or with null of all, after this node's earlier ones. */
  <T> CompletableFuture<T> afterEarlierChanges(
      @Nullable List<String> texts, Executor executor, Supplier<CompletableFuture<T>> change) {
    // A change that an update's function makes must not wait for that update.
    return order.isIdle() || turns.isDeciding(Thread.currentThread())
        ? change.get()
        : order.follow(texts, executor, change);
  }

  @CanIgnoreReturnValue
  CompletableFuture<Void> releaseLeases(List<Flight<K, V>> flights, long backOff) {
    CompletableFuture<Void> released = new CompletableFuture<>();
    shared.execute(
        flights.stream()
            .filter(flight -> flight.lease() != 0)
            .map(flight -> Op.release(name, flight.text, flight.lease(), backOff))
            .toList(),
        () -> released.complete(null));
    return released;
  }

  /** Ends flights whose load has failed or was refused, and leaves their backups in place. */
  void fail(List<Flight<K, V>> flights, Failure failure) {
    releaseLeases(flights, Lifetimes.backOff(flights.get(0).backup, clock.now()));
    for (Flight<K, V> flight : flights) {
      if (flight.backup != null) {
        failingKeys.failed(flight.text);
      }
      flight.land(Found.failed(failure, flight.backup));
    }
  }

  /** Ends flights without an answer. Whoever joined them starts over. */
  void abandon(List<Flight<K, V>> flights) {
    releaseLeases(flights, 0);
    flights.forEach(flight -> flight.land(Found.nothing()));
  }

  /** Tells the fences and the Bloom filter of this node's own change, before L1 is touched. */
  void note(Change change) {
    node.recentChanges.note(change);
    informBloomFilter(change);
    forgetFailures(change);
  }

  private void forgetFailures(Change change) {
    if (change.key() == null) {
      failingKeys.forgetAll();
    } else if (change.kind() != Change.Kind.EXPIRE) {
      failingKeys.forget(change.key());
    }
  }

  void informBloomFilter(Change change) {
    if (bloom != null) {
      bloom.onChange(change);
    }
  }

  /** Drops a key from L1, or all keys for null. */
  void drop(@Nullable K key) {
    if (key == null) {
      local.dropAll();
    } else {
      local.drop(key);
    }
  }

  void applyRemote(Change change, boolean announce) {
    informBloomFilter(change);
    forgetFailures(change);
    K key = change.key() == null ? null : keys.decode(change.key());
    if (key == null && change.key() != null) {
      return; // No key of this node's type, so L1 cannot hold it.
    }
    drop(key);
    if (announce) {
      listeners.changed(change, key, true);
    }
  }

  void forget(boolean announce) {
    if (bloom != null) {
      bloom.onMissedChanges();
    }
    local.dropAll();
    if (announce) {
      listeners.missed();
    }
  }

  void tick() {
    guard.tick();
    failingKeys.tick();
    if (bloom != null) {
      bloom.tick();
    }
  }

  void report(List<Health.Problem> problems) {
    guard.report(problems);
    failingKeys.report(problems);
    if (bloom != null) {
      bloom.report(problems);
    }
  }

  boolean isClosed() {
    return closed;
  }

  void checkOpen() {
    if (closed) {
      throw closedException();
    }
  }

  IllegalStateException closedException() {
    return new IllegalStateException("The " + subject + " is closed");
  }

  void close() {
    closed = true;
    local.close();
    node.unregister(this);
    if (bloom != null) {
      bloom.close();
    }
    counters.close();
  }
}
