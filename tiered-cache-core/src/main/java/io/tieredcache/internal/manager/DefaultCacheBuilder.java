package io.tieredcache.internal.manager;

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
import io.tieredcache.internal.read.Origin;
import io.tieredcache.internal.rows.TableMapping;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.spi.Row;
import io.tieredcache.spi.ValueCodec;
import java.lang.reflect.Type;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToIntBiFunction;
import org.jspecify.annotations.Nullable;

/** Collects a cache's settings, and has its manager open the cache. */
final class DefaultCacheBuilder<K, V> implements CacheBuilder<K, V>, BuilderAccess {
  private final DefaultCacheManager manager;
  private final CacheSettings<K, V> settings;

  DefaultCacheBuilder(String name, Class<K> keyType, Type valueType, DefaultCacheManager manager) {
    this.manager = manager;
    this.settings = new CacheSettings<>(name, keyType, valueType, manager);
  }

  @Override
  public String name() {
    return settings.name;
  }

  @Override
  public CacheBuilder<K, V> timeToLive(Duration timeToLive) {
    settings.timeToLive = requireNonNull(timeToLive, "timeToLive");
    settings.timeToLiveOf = null;
    settings.hotTimeToLive = null;
    return this;
  }

  @Override
  public CacheBuilder<K, V> timeToLive(BiFunction<? super K, ? super V, Duration> timeToLive) {
    timeToLive(CacheSettings.DEFAULT_TIME_TO_LIVE);
    settings.timeToLiveOf = requireNonNull(timeToLive, "timeToLive");
    return this;
  }

  @Override
  public CacheBuilder<K, V> neverExpire() {
    return timeToLive(ChronoUnit.FOREVER.getDuration());
  }

  @Override
  public CacheBuilder<K, V> timeToLiveByPopularity(Duration cold, Duration hot) {
    timeToLive(cold);
    settings.hotTimeToLive = requireNonNull(hot, "hot");
    return this;
  }

  @Override
  public CacheBuilder<K, V> jitter(Jitter jitter) {
    settings.jitter = requireNonNull(jitter, "jitter");
    return this;
  }

  @Override
  public CacheBuilder<K, V> tags(
      BiFunction<? super K, ? super V, ? extends Collection<String>> tagsOf) {
    settings.tagsOf = requireNonNull(tagsOf, "tags");
    return this;
  }

  @Override
  public CacheBuilder<K, V> backup(Backup backup) {
    settings.backup = requireNonNull(backup, "backup");
    return this;
  }

  @Override
  public CacheBuilder<K, V> strictReads(boolean strict) {
    settings.strictReads = strict;
    return this;
  }

  @Override
  public void keepBackupOnlyWithLoader() {
    settings.defaultBackupWithoutLoader = Backup.off();
  }

  @Override
  public CacheBuilder<K, V> refreshAhead(Duration lead) {
    refreshAheadIfLoading(lead);
    settings.needsLoader = true;
    return this;
  }

  @Override
  public CacheBuilder<K, V> refreshAheadIfLoading(Duration lead) {
    settings.refreshAhead = requireNonNull(lead, "refreshAhead");
    settings.needsLoader = false;
    return this;
  }

  @Override
  public CacheBuilder<K, V> nullTimeToLive(Duration timeToLive) {
    settings.nullTimeToLive = requireNonNull(timeToLive, "nullTimeToLive");
    return this;
  }

  @Override
  public CacheBuilder<K, V> maximumSize(long entries) {
    settings.maximumSize = entries;
    return this;
  }

  @Override
  public CacheBuilder<K, V> maximumWeight(long weight) {
    settings.maximumWeight = weight;
    return this;
  }

  @Override
  public CacheBuilder<K, V> weigher(ToIntBiFunction<? super K, ? super V> weigher) {
    settings.weigher = requireNonNull(weigher, "weigher");
    return this;
  }

  @Override
  public CacheBuilder<K, V> codec(ValueCodec<V> codec) {
    settings.codec = requireNonNull(codec, "codec");
    return this;
  }

  @Override
  public CacheBuilder<K, V> keyValidator(Predicate<? super K> isPossible) {
    settings.keyValidator = requireNonNull(isPossible, "keyValidator");
    return this;
  }

  @Override
  public CacheBuilder<K, V> bloomGuard(BloomGuard<K> guard) {
    settings.bloomGuard = requireNonNull(guard, "bloomGuard");
    return this;
  }

  @Override
  public CacheBuilder<K, V> maximumConcurrentLoads(int loads) {
    settings.maximumConcurrentLoads = loads;
    return this;
  }

  @Override
  public CacheBuilder<K, V> loadTimeout(Duration timeout) {
    settings.loadTimeout = requireNonNull(timeout, "loadTimeout");
    return this;
  }

  @Override
  public CacheBuilder<K, V> maximumLoadsPerSecond(int loads) {
    settings.maximumLoadsPerSecond = loads;
    return this;
  }

  @Override
  public CacheBuilder<K, V> originAuditsPerSecond(int loads) {
    settings.originAuditsPerSecond = loads;
    settings.mustAuditOrigin = loads > 0;
    return this;
  }

  @Override
  public void auditOriginIfPossible(int loadsPerSecond) {
    settings.originAuditsPerSecond = loadsPerSecond;
    settings.mustAuditOrigin = false;
  }

  @Override
  public CacheBuilder<K, V> fallback(
      BiFunction<? super K, ? super LoadException, ? extends @Nullable V> fallback) {
    settings.fallback = requireNonNull(fallback, "fallback");
    return this;
  }

  @Override
  public CacheBuilder<K, V> outageWhen(Predicate<? super Throwable> isOutage) {
    settings.outageRule = requireNonNull(isOutage, "outageWhen");
    return this;
  }

  @Override
  public CacheBuilder<K, V> shareValues() {
    settings.shareValues = true;
    return this;
  }

  @Override
  public CacheBuilder<K, V> allowPackages(String... packages) {
    settings.allowedPackages.addAll(List.of(packages));
    return this;
  }

  @Override
  public CacheBuilder<K, V> allowClasses(Class<?>... classes) {
    settings.allowedClasses.addAll(List.of(classes));
    return this;
  }

  @Override
  public CacheBuilder<K, V> circuitBreaker(int failures, Duration openFor) {
    settings.breakerFailures = failures;
    settings.breakerDelay = requireNonNull(openFor, "openFor");
    return this;
  }

  @Override
  public <C extends @Nullable Object> CacheBuilder<K, V> context(
      Supplier<C> capture, BiConsumer<C, Runnable> runWith) {
    requireNonNull(capture, "capture");
    requireNonNull(runWith, "runWith");
    settings.context = () -> new CapturedContext<>(capture.get(), runWith);
    return this;
  }

  @Override
  public CacheBuilder<K, V> listener(CacheListener<K> listener) {
    settings.listeners.add(requireNonNull(listener, "listener"));
    return this;
  }

  @Override
  public CacheBuilder<K, V> followKey(String table, String column) {
    settings.followed.add(TableMapping.toKey(table, column, settings.keyType, manager.tagCache()));
    return this;
  }

  @Override
  public CacheBuilder<K, V> followKey(
      String table, Function<? super Row, ? extends @Nullable K> keyOf) {
    settings.followed.add(TableMapping.toKey(table, keyOf));
    return this;
  }

  @Override
  public CacheBuilder<K, V> followTag(String table, String template) {
    settings.followed.add(TableMapping.toTag(table, template, manager.tagCache()));
    return this;
  }

  @Override
  public CacheBuilder<K, V> followTable(String table) {
    settings.followed.add(TableMapping.toAll(table));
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
      settings.validate(origin != null);
      return manager.open(settings, origin);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("Cache " + Text.quote(name()) + ": " + e.getMessage(), e);
    }
  }
}
