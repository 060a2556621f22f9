package io.tieredcache.internal.manager;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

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
import io.tieredcache.internal.cache.ExpiryPolicy;
import io.tieredcache.internal.cache.KeyMapper;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.cache.ValueMapper;
import io.tieredcache.internal.cache.ValueMapper.Measure;
import io.tieredcache.internal.key.KeyCodec;
import io.tieredcache.internal.l1.HeapBudget;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.origin.OriginGuard;
import io.tieredcache.internal.read.Origin;
import io.tieredcache.internal.rows.TableMapping;
import io.tieredcache.internal.rows.UntypedKeys;
import io.tieredcache.internal.runtime.Checks;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.internal.tag.Tagger;
import io.tieredcache.internal.types.AllowedClasses;
import io.tieredcache.internal.value.DefaultValueCodec;
import io.tieredcache.spi.Row;
import io.tieredcache.spi.ValueCodec;
import java.lang.reflect.Type;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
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

/** Collects a cache's settings, checks them, and has its manager open the cache. */
final class DefaultCacheBuilder<K, V> implements CacheBuilder<K, V>, BuilderAccess {
  private static final Duration DEFAULT_TIME_TO_LIVE = Duration.ofMinutes(10);
  private static final long DEFAULT_NULL_MILLIS = 60_000;

  private final DefaultCacheManager manager;
  private final String name;
  private final Class<K> keyType;
  private final Type valueType;

  private Duration timeToLive = DEFAULT_TIME_TO_LIVE;
  private @Nullable BiFunction<? super K, ? super V, Duration> timeToLiveOf;
  private @Nullable Duration hotTimeToLive;
  private Jitter jitter = Jitter.shorten(0.1);
  private @Nullable BiFunction<? super K, ? super V, ? extends Collection<String>> tagsOf;
  private Function<K, List<String>> tagsOfKey = key -> List.of();
  private @Nullable Backup backup;
  private Backup defaultBackupWithoutLoader = Backup.permanent();
  private @Nullable Duration refreshAhead;
  private boolean needsLoader;
  private @Nullable Duration nullTimeToLive;
  private @Nullable Long maximumSize;
  private @Nullable Long maximumWeight;
  private @Nullable ToIntBiFunction<? super K, ? super V> weigher;
  private boolean shareValues;
  boolean strictReads;
  private @Nullable ValueCodec<V> codec;
  private final List<String> allowedPackages = new ArrayList<>();
  private final List<Class<?>> allowedClasses = new ArrayList<>();
  private Predicate<? super K> keyValidator = key -> true;
  @Nullable BloomGuard<K> bloomGuard;
  private int maximumConcurrentLoads = 64;
  private Duration loadTimeout = Duration.ofSeconds(30);
  private @Nullable Integer maximumLoadsPerSecond;
  private int originAuditsPerSecond;
  private boolean mustAuditOrigin;
  private int breakerFailures = 20;
  private Duration breakerDelay = Duration.ofSeconds(2);
  @Nullable BiFunction<? super K, ? super LoadException, ? extends @Nullable V> fallback;
  private Predicate<? super Throwable> outageRule = LoadException::isOutage;
  private @Nullable Supplier<Executor> context;
  final List<CacheListener<K>> listeners = new ArrayList<>();
  final List<TableMapping<K>> followed = new ArrayList<>();

  DefaultCacheBuilder(String name, Class<K> keyType, Type valueType, DefaultCacheManager manager) {
    this.manager = manager;

    this.name = requireNonNull(name, "name");
    this.keyType = requireNonNull(keyType, "keyType");
    this.valueType = requireNonNull(valueType, "valueType");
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
  public CacheBuilder<K, V> tags(
      BiFunction<? super K, ? super V, ? extends Collection<String>> tagsOf) {
    this.tagsOf = requireNonNull(tagsOf, "tags");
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
  public CacheBuilder<K, V> originAuditsPerSecond(int loads) {
    originAuditsPerSecond = loads;
    mustAuditOrigin = loads > 0;
    return this;
  }

  @Override
  public void auditOriginIfPossible(int loadsPerSecond) {
    originAuditsPerSecond = loadsPerSecond;
    mustAuditOrigin = false;
  }

  /** The auditor has no caller, so it cannot run a loader that needs a caller's context. */
  int originAudits() {
    return context == null ? originAuditsPerSecond : 0;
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
    context = () -> new CapturedContext<>(capture.get(), runWith);
    return this;
  }

  @Override
  public CacheBuilder<K, V> listener(CacheListener<K> listener) {
    listeners.add(requireNonNull(listener, "listener"));
    return this;
  }

  @Override
  public CacheBuilder<K, V> followKey(String table, String column) {
    followed.add(TableMapping.toKey(table, column, keyType));
    if (keyType == Object.class) {
      UntypedKeys untyped = UntypedKeys.ofCache(name);
      tagsOfKey = untyped::tagsOf;
      return followTag(table, untyped.tag());
    }
    return this;
  }

  @Override
  public CacheBuilder<K, V> followKey(
      String table, Function<? super Row, ? extends @Nullable K> keyOf) {
    followed.add(TableMapping.toKey(table, keyOf));
    return this;
  }

  @Override
  public CacheBuilder<K, V> followTag(String table, String template) {
    followed.add(TableMapping.toTag(table, template, manager.tagCache()));
    return this;
  }

  @Override
  public CacheBuilder<K, V> followTable(String table) {
    followed.add(TableMapping.toAll(table));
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
    try {
      validate(origin != null);
      return manager.open(this, origin);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("Cache " + Text.quote(name) + ": " + e.getMessage(), e);
    }
  }

  LocalCache<K, V> newLocalCache(boolean hasLoader, Executor steps) {
    AllowedClasses allowed = manager.allowing(allowedPackages, allowedClasses);
    String subject = LocalCache.describe(name);
    var keys = new KeyMapper<K>(subject, KeyCodec.of(keyType, allowed), keyValidator);
    ValueCodec<V> valueCodec = codec != null ? codec : DefaultValueCodec.of(valueType, allowed);
    valueCodec.declare(valueType);
    allowedClasses.forEach(valueCodec::declare);
    Long maximum = maximumWeight != null ? maximumWeight : maximumSize;
    Measure measure =
        maximum == null ? Measure.HEAP : maximumSize != null ? Measure.ENTRIES : Measure.WEIGHT;
    var storage = new ValueMapper.Settings<K, V>(valueCodec, shareValues, measure, weigher);
    var tagger = new Tagger<K, V>(name, tagsOf, tagsOfKey, manager.tagUsage);
    var values = new ValueMapper<>(subject, storage, expiryPolicy(hasLoader), tagger);
    // This joins the heap budget, so it comes after all that can refuse a setting.
    LocalTier<K, V> l1 =
        maximum == null
            ? new LocalTier<>(HeapBudget.OF_THIS_JVM)
            : new LocalTier<>(maximum, measure == Measure.WEIGHT);
    return new LocalCache<>(
        name, keys, values, l1, requireNonNullElse(context, () -> Runnable::run), steps);
  }

  OriginGuard.Limits limits() {
    return new OriginGuard.Limits(
        maximumConcurrentLoads,
        requireNonNullElse(maximumLoadsPerSecond, 0),
        Millis.of(loadTimeout),
        breakerFailures,
        breakerDelay,
        outageRule);
  }

  private ExpiryPolicy<K, V> expiryPolicy(boolean hasLoader) {
    long life = Millis.of(timeToLive);
    Backup chosen =
        requireNonNullElse(backup, hasLoader ? Backup.permanent() : defaultBackupWithoutLoader);
    long keptFor = Millis.of(chosen.keepFor());
    return new ExpiryPolicy<>(
        life,
        hotTimeToLive == null ? life : Millis.of(hotTimeToLive),
        timeToLiveOf,
        jitter,
        nullTimeToLive == null ? Math.min(DEFAULT_NULL_MILLIS, life) : Millis.of(nullTimeToLive),
        hasLoader && refreshAhead != null ? Millis.of(refreshAhead) : 0,
        hasLoader ? Math.min(keptFor, Millis.of(chosen.serveFor())) : 0,
        keptFor,
        // An adapter's default limits the age of values. It must not end L1 in an outage of Redis.
        backup == null ? Millis.FOREVER : keptFor);
  }

  private void validate(boolean hasLoader) {
    Checks.name("name", name);
    boolean isReserved = name.equals(L2.INTERNAL_CACHE) || name.equals(L2.TAG_CACHE);
    Checks.that(!isReserved, "name", "other than the reserved ones", name);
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
    Checks.notNegative("originAuditsPerSecond", (long) originAuditsPerSecond);
    if (mustAuditOrigin && (!hasLoader || originAudits() == 0)) {
      throw new IllegalArgumentException(
          hasLoader
              ? "originAuditsPerSecond and context exclude each other: an audit has no caller"
              : "originAuditsPerSecond needs a loader: pass one to build()");
    }
    if (needsLoader && !hasLoader) {
      throw new IllegalArgumentException(
          "refreshAhead (" + refreshAhead + ") needs a loader: pass one to build()");
    }
  }
}
