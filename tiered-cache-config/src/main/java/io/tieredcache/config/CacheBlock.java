package io.tieredcache.config;

import com.google.common.base.Splitter;
import io.tieredcache.Backup;
import io.tieredcache.BloomGuard;
import io.tieredcache.CacheBuilder;
import io.tieredcache.Jitter;
import io.tieredcache.spi.ValueCodec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The settings of one cache: its own block, over the defaults. */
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

  /** Returns a setting unless a stronger block has the one that it excludes. */
  private Optional<Setting> getInsteadOf(Key key, Key rival) {
    for (String block : blocks) {
      Optional<Setting> own = settings.find(block + key.text);
      Optional<Setting> other = settings.find(block + rival.text);
      if (own.isPresent() && other.isPresent()) {
        throw own.get().problem("and " + other.get() + " exclude each other");
      }
      if (own.isPresent() || other.isPresent()) {
        return own;
      }
    }
    return Optional.empty();
  }

  <K, V> void applyTo(CacheBuilder<K, V> builder) {
    applyLifetimes(builder);
    applyStorage(builder);
    applyGuards(builder);
  }

  private void applyLifetimes(CacheBuilder<?, ?> builder) {
    getInsteadOf(Key.TIME_TO_LIVE, Key.TIME_TO_LIVE_BY_POPULARITY)
        .map(Setting::time)
        .ifPresent(builder::timeToLive);
    getInsteadOf(Key.TIME_TO_LIVE_BY_POPULARITY, Key.TIME_TO_LIVE)
        .map(CacheBlock::coldAndHot)
        .ifPresent(times -> builder.timeToLiveByPopularity(times.get(0), times.get(1)));
    get(Key.JITTER).map(CacheBlock::jitter).ifPresent(builder::jitter);
    backup().ifPresent(builder::backup);
    boolean ownLead = settings.find(blocks.get(0) + Key.REFRESH_AHEAD.text).isPresent();
    get(Key.REFRESH_AHEAD)
        .map(Setting::time)
        .filter(lead -> !lead.isZero())
        .ifPresent(ownLead ? builder::refreshAhead : builder::refreshAheadIfLoading);
    get(Key.NULL_TIME_TO_LIVE).map(Setting::time).ifPresent(builder::nullTimeToLive);
  }

  /** The strongest block that speaks of the backup decides whether there is one. */
  private Optional<Backup> backup() {
    Optional<Duration> serveFor = get(Key.BACKUP_SERVE_FOR).map(Setting::time);
    Optional<Duration> keepFor = get(Key.BACKUP_KEEP_FOR).map(Setting::time);
    return blocks.stream()
        .flatMap(
            block ->
                Stream.of(Key.BACKUP, Key.BACKUP_SERVE_FOR, Key.BACKUP_KEEP_FOR)
                    .flatMap(key -> settings.find(block + key.text).stream()))
        .findFirst()
        .map(
            first ->
                first.key().endsWith("." + Key.BACKUP.text) && !backup(first)
                    ? Backup.off()
                    : new Backup(
                        serveFor.orElse(Backup.permanent().serveFor()),
                        keepFor.orElse(Backup.permanent().keepFor())));
  }

  @SuppressWarnings("unchecked")
  private <V> void applyStorage(CacheBuilder<?, V> builder) {
    getInsteadOf(Key.MAXIMUM_SIZE, Key.MAXIMUM_WEIGHT)
        .map(CacheBlock::size)
        .ifPresent(builder::maximumSize);
    getInsteadOf(Key.MAXIMUM_WEIGHT, Key.MAXIMUM_SIZE)
        .map(Setting::bytes)
        .ifPresent(builder::maximumWeight);
    get(Key.SHARE_VALUES).filter(Setting::flag).ifPresent(on -> builder.shareValues());
    get(Key.CODEC)
        .ifPresent(
            codec -> builder.codec((ValueCodec<V>) codec.instance(ValueCodec.class, loader)));
    all(Key.ALLOW_PACKAGES.text)
        .forEach(packages -> packages.list().forEach(builder::allowPackages));
    all(Key.ALLOW_CLASSES.text)
        .flatMap(classes -> classes.list().stream().map(classes::part))
        .forEach(name -> builder.allowClasses(name.type(loader)));
  }

  @SuppressWarnings("unchecked")
  private <K> void applyGuards(CacheBuilder<K, ?> builder) {
    get(Key.MAXIMUM_CONCURRENT_LOADS)
        .map(CacheBlock::loads)
        .ifPresent(builder::maximumConcurrentLoads);
    get(Key.MAXIMUM_LOADS_PER_SECOND)
        .map(CacheBlock::loads)
        .ifPresent(builder::maximumLoadsPerSecond);
    get(Key.LOAD_TIMEOUT).map(Setting::time).ifPresent(builder::loadTimeout);
    get(Key.OUTAGE_WHEN).map(this::outageRule).ifPresent(builder::outageWhen);
    Optional<Integer> failures = get(Key.CIRCUIT_BREAKER_FAILURES).map(CacheBlock::failures);
    Optional<Duration> openFor = get(Key.CIRCUIT_BREAKER_OPEN_FOR).map(Setting::time);
    if (failures.isPresent() || openFor.isPresent()) {
      builder.circuitBreaker(failures.orElse(BREAKER_FAILURES), openFor.orElse(BREAKER_OPEN_FOR));
    }
    get(Key.BLOOM_SEEDS)
        .map(seeds -> (Callable<Stream<K>>) seeds.instance(Callable.class, loader))
        .ifPresent(seeds -> builder.bloomGuard(bloomGuard(seeds)));
  }

  private Predicate<Throwable> outageRule(Setting names) {
    List<Class<?>> types = new ArrayList<>();
    for (Setting name : names.list().stream().map(names::part).toList()) {
      Class<?> type = name.type(loader);
      if (!Throwable.class.isAssignableFrom(type)) {
        throw name.mustBe("a class of exceptions");
      }
      types.add(type);
    }
    return failure -> types.stream().anyMatch(type -> type.isInstance(failure));
  }

  <K> BloomGuard<K> bloomGuard(Callable<? extends Stream<? extends K>> seeds) {
    BloomGuard<K> sized =
        BloomGuard.of(
            get(Key.BLOOM_EXPECTED_KEYS).map(CacheBlock::expectedKeys).orElse(EXPECTED_KEYS),
            seeds);
    BloomGuard<K> guard =
        get(Key.BLOOM_FALSE_POSITIVE_RATE)
            .map(rate -> rate.checkedBy(() -> sized.withFalsePositiveRate(rate.fraction())))
            .orElse(sized);
    return get(Key.BLOOM_REBUILD_INTERVAL)
        .map(Setting::time)
        .map(guard::withRebuildInterval)
        .orElse(guard);
  }

  static List<Duration> coldAndHot(Setting setting) {
    List<Duration> times =
        setting.list().stream().map(setting::part).map(Setting::positiveTime).toList();
    if (times.size() != 2 || times.get(0).compareTo(times.get(1)) > 0) {
      throw setting.mustBe("a cold time and a longer hot one, such as 1m, 1h");
    }
    return times;
  }

  static Jitter jitter(Setting setting) {
    List<Setting> words =
        Splitter.on(Setting.SPACE)
            .omitEmptyStrings()
            .splitToStream(setting.text())
            .map(setting::part)
            .toList();
    return switch (words.get(0).word() + "/" + words.size()) {
      case "none/1", "off/1", "false/1" -> Jitter.none();
      case "shorten/2" -> Jitter.shorten(words.get(1).fraction());
      case "spread/2" -> Jitter.spread(words.get(1).fraction());
      case "add/3" -> {
        Duration least = words.get(1).time();
        Duration most = words.get(2).time();
        yield setting.checkedBy(() -> Jitter.add(least, most));
      }
      default -> throw setting.mustBe("like one of: none, shorten 0.1, spread 0.3, add 1m 5m");
    };
  }

  static boolean backup(Setting setting) {
    return setting.word().equals("permanent") || setting.flag();
  }

  static long size(Setting setting) {
    return setting.whole(0, Long.MAX_VALUE);
  }

  static long expectedKeys(Setting setting) {
    return setting.whole(1, Long.MAX_VALUE);
  }

  static int loads(Setting setting) {
    return (int) setting.whole(1, Integer.MAX_VALUE);
  }

  static int failures(Setting setting) {
    return (int) setting.whole(0, Integer.MAX_VALUE);
  }
}
