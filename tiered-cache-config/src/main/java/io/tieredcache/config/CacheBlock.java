package io.tieredcache.config;

import io.tieredcache.Backup;
import io.tieredcache.BloomGuard;
import io.tieredcache.CacheBuilder;
import io.tieredcache.adapter.BuilderAccess;
import io.tieredcache.spi.ValueCodec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/**
 * The settings of one cache: its own block, over the defaults. Where several keys make one call of
 * the builder, the first of them that is set makes it.
 */
final class CacheBlock {
  private static final long EXPECTED_KEYS = 100_000;
  private static final int BREAKER_FAILURES = 20;
  private static final Duration BREAKER_OPEN_FOR = Duration.ofSeconds(2);

  private final Settings settings;
  private final ClassLoader loader;
  private final List<String> blocks;

  CacheBlock(Settings settings, String cache, ClassLoader loader) {
    this.settings = settings;
    this.loader = loader;
    blocks = List.of(Key.CACHES + cache + ".", Key.DEFAULTS);
  }

  Optional<Setting> get(String key) {
    return all(key).findFirst();
  }

  private Optional<Setting> get(Key key) {
    return get(key.text);
  }

  private Stream<Setting> all(String key) {
    return blocks.stream().flatMap(block -> settings.find(block + key).stream());
  }

  void applyTo(CacheBuilder<Object, Object> builder) {
    for (Key key : Key.of(Key.Scope.CACHE)) {
      strongest(key).ifPresent(setting -> key.rule.onCache().apply(builder, setting, this));
    }
  }

  /** Returns the setting of a key, unless a stronger block has its rival. */
  private Optional<Setting> strongest(Key key) {
    for (String block : blocks) {
      Optional<Setting> own = settings.find(block + key.text);
      Optional<Setting> other = key.rival().flatMap(rival -> settings.find(block + rival.text));
      if (own.isPresent() && other.isPresent()) {
        throw own.get().problem("and " + other.get() + " exclude each other");
      }
      if (own.isPresent() || other.isPresent()) {
        return own;
      }
    }
    return Optional.empty();
  }

  /** Returns the first setting of any of these keys, in the strongest block that has one. */
  private Setting firstOf(Key... keys) {
    return blocks.stream()
        .flatMap(block -> Stream.of(keys).flatMap(key -> settings.find(block + key.text).stream()))
        .findFirst()
        .orElseThrow();
  }

  /** The strongest block that mentions the backup decides whether there is one. */
  static void backup(CacheBuilder<?, ?> builder, Setting setting, CacheBlock block) {
    if (!setting.equals(block.firstOf(Key.BACKUP, Key.BACKUP_SERVE_FOR, Key.BACKUP_KEEP_FOR))) {
      return;
    }
    boolean off = setting.key().endsWith("." + Key.BACKUP.text) && !setting.hasBackup();
    Backup usual = Backup.permanent();
    builder.backup(
        off
            ? Backup.off()
            : new Backup(
                block.get(Key.BACKUP_SERVE_FOR).map(Setting::time).orElse(usual.serveFor()),
                block.get(Key.BACKUP_KEEP_FOR).map(Setting::time).orElse(usual.keepFor())));
  }

  /** A default must not fail the caches that have no loader. */
  static void refreshAhead(CacheBuilder<?, ?> builder, Setting lead, CacheBlock unused) {
    if (lead.time().isZero()) {
      return;
    }
    if (lead.key().startsWith(Key.DEFAULTS)) {
      builder.refreshAheadIfLoading(lead.time());
    } else {
      builder.refreshAhead(lead.time());
    }
  }

  /** A default must not fail the caches whose origin cannot be audited. */
  static void originAudits(CacheBuilder<?, ?> builder, Setting rate, CacheBlock unused) {
    if (rate.key().startsWith(Key.DEFAULTS)) {
      BuilderAccess.of(builder).auditOriginIfPossible(rate.count());
    } else {
      builder.originAuditsPerSecond(rate.count());
    }
  }

  @SuppressWarnings("unchecked")
  static void codec(CacheBuilder<?, Object> builder, Setting name, CacheBlock block) {
    builder.codec((ValueCodec<Object>) name.instance(ValueCodec.class, block.loader));
  }

  static void allowPackages(CacheBuilder<?, ?> builder, Setting unused, CacheBlock block) {
    block
        .all(Key.ALLOW_PACKAGES.text)
        .forEach(names -> names.list().forEach(builder::allowPackages));
  }

  static void allowClasses(CacheBuilder<?, ?> builder, Setting unused, CacheBlock block) {
    block
        .all(Key.ALLOW_CLASSES.text)
        .flatMap(names -> names.items().stream())
        .forEach(name -> builder.allowClasses(name.type(block.loader)));
  }

  static void outageWhen(CacheBuilder<?, ?> builder, Setting names, CacheBlock block) {
    List<Class<?>> types = new ArrayList<>();
    for (Setting name : names.items()) {
      Class<?> type = name.type(block.loader);
      if (!Throwable.class.isAssignableFrom(type)) {
        throw name.mustBe("a class of exceptions");
      }
      types.add(type);
    }
    builder.outageWhen(failure -> types.stream().anyMatch(type -> type.isInstance(failure)));
  }

  static void circuitBreaker(CacheBuilder<?, ?> builder, Setting setting, CacheBlock block) {
    if (setting.equals(block.firstOf(Key.CIRCUIT_BREAKER_FAILURES, Key.CIRCUIT_BREAKER_OPEN_FOR))) {
      builder.circuitBreaker(
          block.get(Key.CIRCUIT_BREAKER_FAILURES).map(Setting::count).orElse(BREAKER_FAILURES),
          block.get(Key.CIRCUIT_BREAKER_OPEN_FOR).map(Setting::time).orElse(BREAKER_OPEN_FOR));
    }
  }

  @SuppressWarnings("unchecked")
  static void bloomSeeds(CacheBuilder<Object, ?> builder, Setting name, CacheBlock block) {
    builder.bloomGuard(
        block.bloomGuard((Callable<Stream<Object>>) name.instance(Callable.class, block.loader)));
  }

  <K> BloomGuard<K> bloomGuard(Callable<? extends Stream<? extends K>> seeds) {
    BloomGuard<K> sized =
        BloomGuard.of(
            get(Key.BLOOM_EXPECTED_KEYS).map(Setting::positiveLong).orElse(EXPECTED_KEYS), seeds);
    BloomGuard<K> guard =
        get(Key.BLOOM_FALSE_POSITIVE_RATE)
            .map(rate -> rate.checkedBy(() -> sized.withFalsePositiveRate(rate.fraction())))
            .orElse(sized);
    return get(Key.BLOOM_REBUILD_INTERVAL)
        .map(Setting::time)
        .map(guard::withRebuildInterval)
        .orElse(guard);
  }
}
