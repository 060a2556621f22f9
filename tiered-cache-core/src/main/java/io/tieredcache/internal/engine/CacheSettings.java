package io.tieredcache.internal.engine;

import static java.util.Objects.requireNonNull;

import io.tieredcache.Backup;
import io.tieredcache.BloomGuard;
import io.tieredcache.BulkLoader;
import io.tieredcache.CacheBuilder;
import io.tieredcache.CacheListener;
import io.tieredcache.Jitter;
import io.tieredcache.LoadException;
import io.tieredcache.Loader;
import io.tieredcache.TieredCache;
import io.tieredcache.adapter.BuilderAccess;
import io.tieredcache.internal.l2.SharedTier;
import io.tieredcache.internal.runtime.Checks;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.spi.ValueCodec;
import java.lang.reflect.Type;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToIntBiFunction;
import org.jspecify.annotations.Nullable;

/** Collects a cache's settings, checks them, and builds its engine. */
final class CacheSettings<K, V> implements CacheBuilder<K, V>, BuilderAccess {
  private static final Duration DEFAULT_TIME_TO_LIVE = Duration.ofMinutes(10);

  final Node node;
  final String name;
  final Class<K> keyType;
  final Type valueType;

  Duration timeToLive = DEFAULT_TIME_TO_LIVE;
  @Nullable BiFunction<? super K, ? super V, Duration> timeToLiveOf;
  @Nullable Duration hotTimeToLive;
  Jitter jitter = Jitter.shorten(0.1);
  private @Nullable Backup backup;
  Backup defaultBackupWithoutLoader = Backup.permanent();
  @Nullable Duration refreshAhead;
  private boolean needsLoader;
  @Nullable Duration nullTimeToLive;
  @Nullable Long maximumSize;
  @Nullable Long maximumWeight;
  @Nullable ToIntBiFunction<? super K, ? super V> weigher;
  boolean shareValues;
  boolean strictReads;
  @Nullable ValueCodec<V> codec;
  final List<String> allowedPackages;
  final List<Class<?>> allowedClasses = new ArrayList<>();
  Predicate<? super K> keyValidator = key -> true;
  @Nullable BloomGuard<K> bloomGuard;
  int maximumConcurrentLoads = 64;
  Duration loadTimeout = Duration.ofSeconds(30);
  @Nullable Integer maximumLoadsPerSecond;
  int breakerFailures = 20;
  Duration breakerDelay = Duration.ofSeconds(2);
  @Nullable BiFunction<? super K, ? super LoadException, ? extends @Nullable V> fallback;
  Predicate<? super Throwable> outageRule = LoadException::isOutage;
  Supplier<Executor> context = () -> Context.NONE;
  final List<CacheListener<K>> listeners = new ArrayList<>();

  CacheSettings(Node node, String name, Class<K> keyType, Type valueType) {
    this.node = node;
    this.name = requireNonNull(name, "name");
    this.keyType = requireNonNull(keyType, "keyType");
    this.valueType = requireNonNull(valueType, "valueType");
    this.allowedPackages = new ArrayList<>(node.allowedPackages);
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public CacheBuilder<K, V> timeToLive(Duration timeToLive) {
    this.timeToLive = requireNonNull(timeToLive, "timeToLive");
    timeToLiveOf = null;
    hotTimeToLive = null;
    return this;
  }

  @Override
  public CacheBuilder<K, V> timeToLive(BiFunction<? super K, ? super V, Duration> timeToLive) {
    timeToLive(DEFAULT_TIME_TO_LIVE);
    timeToLiveOf = requireNonNull(timeToLive, "timeToLive");
    return this;
  }

  @Override
  public CacheBuilder<K, V> neverExpire() {
    return timeToLive(ChronoUnit.FOREVER.getDuration());
  }

  @Override
  public CacheBuilder<K, V> timeToLiveByPopularity(Duration cold, Duration hot) {
    timeToLive(cold);
    hotTimeToLive = requireNonNull(hot, "hot");
    return this;
  }

  @Override
  public CacheBuilder<K, V> jitter(Jitter jitter) {
    this.jitter = requireNonNull(jitter, "jitter");
    return this;
  }

  @Override
  public CacheBuilder<K, V> backup(Backup backup) {
    this.backup = requireNonNull(backup, "backup");
    return this;
  }

  @Override
  public CacheBuilder<K, V> strictReads(boolean strict) {
    strictReads = strict;
    return this;
  }

  @Override
  public void keepBackupOnlyWithLoader() {
    defaultBackupWithoutLoader = Backup.off();
  }

  Backup backupOfCache(boolean hasLoader) {
    if (backup != null) {
      return backup;
    }
    return hasLoader ? Backup.permanent() : defaultBackupWithoutLoader;
  }

  @Override
  public CacheBuilder<K, V> refreshAhead(Duration lead) {
    refreshAheadIfLoading(lead);
    needsLoader = true;
    return this;
  }

  @Override
  public CacheBuilder<K, V> refreshAheadIfLoading(Duration lead) {
    refreshAhead = requireNonNull(lead, "refreshAhead");
    needsLoader = false;
    return this;
  }

  @Override
  public CacheBuilder<K, V> nullTimeToLive(Duration timeToLive) {
    nullTimeToLive = requireNonNull(timeToLive, "nullTimeToLive");
    return this;
  }

  @Override
  public CacheBuilder<K, V> maximumSize(long entries) {
    maximumSize = entries;
    return this;
  }

  @Override
  public CacheBuilder<K, V> maximumWeight(long weight) {
    maximumWeight = weight;
    return this;
  }

  @Override
  public CacheBuilder<K, V> weigher(ToIntBiFunction<? super K, ? super V> weigher) {
    this.weigher = requireNonNull(weigher, "weigher");
    return this;
  }

  @Override
  public CacheBuilder<K, V> codec(ValueCodec<V> codec) {
    this.codec = requireNonNull(codec, "codec");
    return this;
  }

  @Override
  public CacheBuilder<K, V> keyValidator(Predicate<? super K> isPossible) {
    keyValidator = requireNonNull(isPossible, "keyValidator");
    return this;
  }

  @Override
  public CacheBuilder<K, V> bloomGuard(BloomGuard<K> guard) {
    bloomGuard = requireNonNull(guard, "bloomGuard");
    return this;
  }

  @Override
  public CacheBuilder<K, V> maximumConcurrentLoads(int loads) {
    maximumConcurrentLoads = loads;
    return this;
  }

  @Override
  public CacheBuilder<K, V> loadTimeout(Duration timeout) {
    loadTimeout = requireNonNull(timeout, "loadTimeout");
    return this;
  }

  @Override
  public CacheBuilder<K, V> maximumLoadsPerSecond(int loads) {
    maximumLoadsPerSecond = loads;
    return this;
  }

  @Override
  public CacheBuilder<K, V> fallback(
      BiFunction<? super K, ? super LoadException, ? extends @Nullable V> fallback) {
    this.fallback = requireNonNull(fallback, "fallback");
    return this;
  }

  @Override
  public CacheBuilder<K, V> outageWhen(Predicate<? super Throwable> isOutage) {
    outageRule = requireNonNull(isOutage, "outageWhen");
    return this;
  }

  @Override
  public CacheBuilder<K, V> shareValues() {
    shareValues = true;
    return this;
  }

  @Override
  public CacheBuilder<K, V> allowPackages(String... packages) {
    allowedPackages.addAll(List.of(packages));
    return this;
  }

  @Override
  public CacheBuilder<K, V> allowClasses(Class<?>... classes) {
    allowedClasses.addAll(List.of(classes));
    return this;
  }

  @Override
  public CacheBuilder<K, V> circuitBreaker(int failures, Duration openFor) {
    breakerFailures = failures;
    breakerDelay = requireNonNull(openFor, "openFor");
    return this;
  }

  @Override
  public <C extends @Nullable Object> CacheBuilder<K, V> context(
      Supplier<C> capture, BiConsumer<C, Runnable> runWith) {
    requireNonNull(capture, "capture");
    requireNonNull(runWith, "runWith");
    context = () -> new Context<>(capture.get(), runWith);
    return this;
  }

  @Override
  public CacheBuilder<K, V> listener(CacheListener<K> listener) {
    listeners.add(requireNonNull(listener, "listener"));
    return this;
  }

  @Override
  public TieredCache<K, V> build() {
    return buildOn(null);
  }

  @Override
  public TieredCache<K, V> build(Loader<? super K, ? extends V> loader) {
    return buildOn(Origin.of(loader));
  }

  @Override
  public TieredCache<K, V> build(
      Loader<? super K, ? extends V> loader, BulkLoader<K, V> bulkLoader) {
    return buildOn(Origin.either(Origin.of(loader), Origin.ofBulk(bulkLoader)));
  }

  @Override
  public TieredCache<K, V> buildBulk(BulkLoader<K, V> loader) {
    return buildOn(Origin.ofBulk(loader));
  }

  @Override
  public TieredCache<K, V> buildAsync(
      Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader) {
    return buildOn(Origin.ofAsync(loader));
  }

  @Override
  public TieredCache<K, V> buildAsyncBulk(
      Function<? super Set<K>, ? extends CompletionStage<? extends Map<K, ? extends V>>> loader) {
    return buildOn(Origin.ofAsyncBulk(loader));
  }

  private TieredCache<K, V> buildOn(@Nullable Origin<K, V> origin) {
    Engine<K, V> engine;
    try {
      validate(origin != null);
      refreshAhead = origin == null ? null : refreshAhead;
      engine = new Engine<>(this, origin);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("Cache " + Text.quote(name) + ": " + e.getMessage(), e);
    }
    try {
      node.register(engine);
    } catch (RuntimeException e) {
      engine.close();
      throw e;
    }
    engine.tick();
    return engine.view();
  }

  private void validate(boolean hasLoader) {
    Checks.name("name", name);
    Checks.that(
        !name.equals(SharedTier.INTERNAL_CACHE), "name", "other than the reserved one", name);
    Checks.positive("timeToLive", timeToLive);
    if (hotTimeToLive != null) {
      Checks.that(
          hotTimeToLive.compareTo(timeToLive) >= 0,
          "timeToLiveByPopularity's hot time",
          "at least its cold time, " + timeToLive,
          hotTimeToLive);
    }
    Checks.positive("refreshAhead", refreshAhead);
    if (nullTimeToLive != null) {
      Checks.that(!nullTimeToLive.isNegative(), "nullTimeToLive", "zero or more", nullTimeToLive);
    }
    Checks.notNegative("maximumSize", maximumSize);
    Checks.notNegative("maximumWeight", maximumWeight);
    Checks.positive("maximumConcurrentLoads", maximumConcurrentLoads);
    Checks.positive("loadTimeout", loadTimeout);
    if (maximumLoadsPerSecond != null) {
      Checks.positive("maximumLoadsPerSecond", maximumLoadsPerSecond);
    }
    Checks.notNegative("circuitBreaker's failures", (long) breakerFailures);
    if (breakerFailures > 0) {
      Checks.positive("circuitBreaker's open time", breakerDelay);
    }
    if (maximumSize != null && maximumWeight != null) {
      throw new IllegalArgumentException(
          "maximumSize (%d) and maximumWeight (%d) exclude each other"
              .formatted(maximumSize, maximumWeight));
    }
    if (weigher != null && maximumWeight == null) {
      throw new IllegalArgumentException("weigher is set, but maximumWeight is not");
    }
    if (needsLoader && !hasLoader) {
      throw new IllegalArgumentException(
          "refreshAhead (" + refreshAhead + ") needs a loader: pass one to build()");
    }
  }
}
