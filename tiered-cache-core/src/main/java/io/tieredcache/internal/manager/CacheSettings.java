package io.tieredcache.internal.manager;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tieredcache.Backup;
import io.tieredcache.BloomGuard;
import io.tieredcache.CacheListener;
import io.tieredcache.Jitter;
import io.tieredcache.LoadException;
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
import io.tieredcache.internal.rows.TableMapping;
import io.tieredcache.internal.runtime.Checks;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.internal.tag.Tagger;
import io.tieredcache.internal.types.AllowedClasses;
import io.tieredcache.internal.value.DefaultValueCodec;
import io.tieredcache.spi.ValueCodec;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToIntBiFunction;
import org.jspecify.annotations.Nullable;

/** A cache's settings with their defaults. It checks them, and makes the parts that they shape. */
final class CacheSettings<K, V> {
  static final Duration DEFAULT_TIME_TO_LIVE = Duration.ofMinutes(10);
  private static final long DEFAULT_NULL_MILLIS = 60_000;

  private final DefaultCacheManager manager;
  final String name;
  final Class<K> keyType;
  private final Type valueType;

  Duration timeToLive = DEFAULT_TIME_TO_LIVE;
  @Nullable BiFunction<? super K, ? super V, Duration> timeToLiveOf;
  @Nullable Duration hotTimeToLive;
  Jitter jitter = Jitter.shorten(0.1);
  @Nullable BiFunction<? super K, ? super V, ? extends Collection<String>> tagsOf;
  @Nullable Backup backup;
  Backup defaultBackupWithoutLoader = Backup.permanent();
  @Nullable Duration refreshAhead;
  boolean needsLoader;
  @Nullable Duration nullTimeToLive;
  @Nullable Long maximumSize;
  @Nullable Long maximumWeight;
  @Nullable ToIntBiFunction<? super K, ? super V> weigher;
  boolean shareValues;
  boolean strictReads;
  @Nullable ValueCodec<V> codec;
  final List<String> allowedPackages = new ArrayList<>();
  final List<Class<?>> allowedClasses = new ArrayList<>();
  Predicate<? super K> keyValidator = key -> true;
  @Nullable BloomGuard<K> bloomGuard;
  int maximumConcurrentLoads = 64;
  Duration loadTimeout = Duration.ofSeconds(30);
  @Nullable Integer maximumLoadsPerSecond;
  int originAuditsPerSecond;
  boolean mustAuditOrigin;
  int breakerFailures = 20;
  Duration breakerDelay = Duration.ofSeconds(2);
  @Nullable BiFunction<? super K, ? super LoadException, ? extends @Nullable V> fallback;
  Predicate<? super Throwable> outageRule = LoadException::isOutage;
  @Nullable Supplier<Executor> context;
  final List<CacheListener<K>> listeners = new ArrayList<>();
  final List<TableMapping<K>> followed = new ArrayList<>();

  CacheSettings(String name, Class<K> keyType, Type valueType, DefaultCacheManager manager) {
    this.manager = manager;
    this.name = requireNonNull(name, "name");
    this.keyType = requireNonNull(keyType, "keyType");
    this.valueType = requireNonNull(valueType, "valueType");
  }

  /** The auditor has no caller, so it cannot run a loader that needs a caller's context. */
  int originAudits() {
    return context == null ? originAuditsPerSecond : 0;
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
    List<TableMapping<K>> mappings = List.copyOf(followed);
    BiFunction<K, Collection<String>, List<String>> implied =
        mappings.isEmpty()
            ? (key, tags) -> List.of()
            : (key, tags) -> TableMapping.tagsImpliedBy(mappings, key, tags);
    var tagger = new Tagger<K, V>(name, tagsOf, implied, manager.tagUsage);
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

  void validate(boolean hasLoader) {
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
