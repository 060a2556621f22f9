package io.tieredcache.config;

import com.google.common.base.Ascii;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** The keys of a manager and of a cache. None holds a dot, so that a cache's name may. */
enum Key {
  NAMESPACE(Scope.MANAGER, Setting::text),
  REDIS(Scope.MANAGER, Setting::text),
  REDIS_TIMEOUT(Scope.MANAGER, Setting::positiveTime),
  KAFKA(Scope.MANAGER, Setting::list),
  KAFKA_TOPIC(Scope.MANAGER, Setting::text),
  REPEAT_INVALIDATIONS_AFTER(Scope.MANAGER, Setting::positiveTime),
  BACKUP_BUDGET(Scope.MANAGER, Setting::bytes),
  MAXIMUM_CONCURRENT_REFRESHES(Scope.MANAGER, CacheBlock::loads),
  ALLOW_PACKAGES(Scope.BOTH, Setting::list),

  TIME_TO_LIVE(Scope.CACHE, Setting::positiveTime),
  TIME_TO_LIVE_BY_POPULARITY(Scope.CACHE, CacheBlock::coldAndHot),
  JITTER(Scope.CACHE, CacheBlock::jitter),
  BACKUP(Scope.CACHE, CacheBlock::backup),
  BACKUP_SERVE_FOR(Scope.CACHE, Setting::time),
  BACKUP_KEEP_FOR(Scope.CACHE, Setting::time),
  REFRESH_AHEAD(Scope.CACHE, Setting::time),
  NULL_TIME_TO_LIVE(Scope.CACHE, Setting::time),
  MAXIMUM_SIZE(Scope.CACHE, CacheBlock::size),
  MAXIMUM_WEIGHT(Scope.CACHE, Setting::bytes),
  SHARE_VALUES(Scope.CACHE, Setting::flag),
  CODEC(Scope.CACHE, Setting::text),
  ALLOW_CLASSES(Scope.CACHE, Setting::list),
  MAXIMUM_CONCURRENT_LOADS(Scope.CACHE, CacheBlock::loads),
  MAXIMUM_LOADS_PER_SECOND(Scope.CACHE, CacheBlock::loads),
  LOAD_TIMEOUT(Scope.CACHE, Setting::positiveTime),
  OUTAGE_WHEN(Scope.CACHE, Setting::list),
  CIRCUIT_BREAKER_FAILURES(Scope.CACHE, CacheBlock::failures),
  CIRCUIT_BREAKER_OPEN_FOR(Scope.CACHE, Setting::positiveTime),
  BLOOM_SEEDS(Scope.CACHE, Setting::text),
  BLOOM_EXPECTED_KEYS(Scope.CACHE, CacheBlock::expectedKeys),
  BLOOM_FALSE_POSITIVE_RATE(Scope.CACHE, Setting::fraction),
  BLOOM_REBUILD_INTERVAL(Scope.CACHE, Setting::positiveTime),
  STRICT_READS(Scope.CACHE, Setting::flag),
  REFRESH_IN_BACKGROUND(Scope.CACHE, Setting::flag);

  enum Scope {
    MANAGER,
    CACHE,
    BOTH
  }

  static final String DEFAULTS = "defaults.";
  static final String CACHES = "caches.";
  static final String KAFKA_PROPERTIES = "kafka-properties.";

  /** The blocks whose keys only their adapter knows. */
  static final List<String> SECTIONS = List.of("hibernate.");

  final String text = Ascii.toLowerCase(name()).replace('_', '-');
  private final Scope scope;

  @SuppressWarnings("ImmutableEnumChecker")
  private final Function<Setting, ?> reader;

  Key(Scope scope, Function<Setting, ?> reader) {
    this.scope = scope;
    this.reader = reader;
  }

  static List<Key> of(Scope scope) {
    return Arrays.stream(values())
        .filter(key -> key.scope == scope || key.scope == Scope.BOTH)
        .toList();
  }

  /** Returns the cache in whose block a key lies. */
  static Optional<String> cacheOf(String key) {
    int end = key.lastIndexOf('.');
    return key.startsWith(CACHES) && end > CACHES.length()
        ? Optional.of(key.substring(CACHES.length(), end))
        : Optional.empty();
  }

  /** Throws unless the key is known and its value readable. */
  static void check(Setting setting) {
    setting.checkSpelling();
    String key = setting.key();
    if (key.startsWith(KAFKA_PROPERTIES) || SECTIONS.stream().anyMatch(key::startsWith)) {
      return;
    }
    String block =
        key.startsWith(DEFAULTS) ? DEFAULTS : cacheOf(key).map(c -> CACHES + c + ".").orElse("");
    List<Key> known = of(block.isEmpty() ? Scope.MANAGER : Scope.CACHE);
    for (Key candidate : known) {
      if (key.equals(block + candidate.text)) {
        var unused = candidate.reader.apply(setting);
        return;
      }
    }
    throw unknown(
        setting,
        known.stream().map(candidate -> candidate.text).toList()
            + (block.isEmpty() ? ", kafka-properties.*, defaults.* and caches.NAME.*" : ""));
  }

  static IllegalArgumentException unknown(Setting setting, String known) {
    return setting.problem("is not a setting. Those at its place are " + known);
  }
}
