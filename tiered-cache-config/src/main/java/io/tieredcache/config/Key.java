package io.tieredcache.config;

import static io.tieredcache.config.Rule.cache;
import static io.tieredcache.config.Rule.custom;
import static io.tieredcache.config.Rule.manager;
import static io.tieredcache.config.Rule.passive;

import com.google.common.base.Ascii;
import io.tieredcache.CacheBuilder;
import io.tieredcache.ManagerBuilder;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * The table of all settings. A new setting is one row here; tests then ask for its line in {@code
 * docs/settings.md} and in Spring's metadata. No key holds a dot, so that a cache's name may.
 */
enum Key {
  NAMESPACE(passive(Scope.MANAGER, Setting::text)),
  NODE_NAME(manager(Setting::text, ManagerBuilder::nodeName)),
  REDIS(passive(Scope.MANAGER, Setting::text)),
  REDIS_TIMEOUT(manager(Setting::positiveTime, ManagerBuilder::redisTimeout)),
  KAFKA(passive(Scope.MANAGER, Setting::list)),
  KAFKA_TOPIC(passive(Scope.MANAGER, Setting::text)),
  DEBEZIUM_TOPICS(passive(Scope.MANAGER, Setting::list)),
  DEBEZIUM_KAFKA(passive(Scope.MANAGER, Setting::list)),
  DEBEZIUM_WHOLE_ROWS(passive(Scope.MANAGER, Setting::list)),
  DEBEZIUM_DECODER(passive(Scope.MANAGER, Setting::text)),
  REPEAT_INVALIDATIONS_AFTER(
      manager(Setting::positiveTime, ManagerBuilder::repeatInvalidationsAfter)),
  BACKUP_BUDGET(manager(Setting::bytes, ManagerBuilder::backupBudget)),
  MAXIMUM_CONCURRENT_REFRESHES(
      manager(Setting::positiveInt, ManagerBuilder::maximumConcurrentRefreshes)),
  AUDITS_PER_SECOND(manager(Setting::count, ManagerBuilder::auditsPerSecond)),
  ALLOW_PACKAGES(
      manager(Setting::list, (builder, names) -> names.forEach(builder::allowPackages))
          .alsoForCaches(CacheBlock::allowPackages)),

  TIME_TO_LIVE(cache(Setting::positiveTime, CacheBuilder::timeToLive)),
  TIME_TO_LIVE_BY_POPULARITY(
      cache(
          Setting::coldAndHot,
          (builder, times) -> builder.timeToLiveByPopularity(times.get(0), times.get(1)))),
  JITTER(cache(Setting::jitter, CacheBuilder::jitter)),
  BACKUP(custom(Setting::hasBackup, CacheBlock::backup)),
  BACKUP_SERVE_FOR(custom(Setting::time, CacheBlock::backup)),
  BACKUP_KEEP_FOR(custom(Setting::time, CacheBlock::backup)),
  REFRESH_AHEAD(custom(Setting::time, CacheBlock::refreshAhead)),
  NULL_TIME_TO_LIVE(cache(Setting::time, CacheBuilder::nullTimeToLive)),
  MAXIMUM_SIZE(cache(size -> size.whole(0, Long.MAX_VALUE), CacheBuilder::maximumSize)),
  MAXIMUM_WEIGHT(cache(Setting::bytes, CacheBuilder::maximumWeight)),
  SHARE_VALUES(
      cache(
          Setting::flag,
          (builder, on) -> {
            if (on) {
              builder.shareValues();
            }
          })),
  CODEC(custom(Setting::text, CacheBlock::codec)),
  ALLOW_CLASSES(custom(Setting::list, CacheBlock::allowClasses)),
  MAXIMUM_CONCURRENT_LOADS(cache(Setting::positiveInt, CacheBuilder::maximumConcurrentLoads)),
  MAXIMUM_LOADS_PER_SECOND(cache(Setting::positiveInt, CacheBuilder::maximumLoadsPerSecond)),
  ORIGIN_AUDITS_PER_SECOND(custom(Setting::count, CacheBlock::originAudits)),
  LOAD_TIMEOUT(cache(Setting::positiveTime, CacheBuilder::loadTimeout)),
  OUTAGE_WHEN(custom(Setting::list, CacheBlock::outageWhen)),
  CIRCUIT_BREAKER_FAILURES(custom(Setting::count, CacheBlock::circuitBreaker)),
  CIRCUIT_BREAKER_OPEN_FOR(custom(Setting::positiveTime, CacheBlock::circuitBreaker)),
  BLOOM_SEEDS(custom(Setting::text, CacheBlock::bloomSeeds)),
  BLOOM_EXPECTED_KEYS(passive(Scope.CACHE, Setting::positiveLong)),
  BLOOM_FALSE_POSITIVE_RATE(passive(Scope.CACHE, Setting::fraction)),
  BLOOM_REBUILD_INTERVAL(passive(Scope.CACHE, Setting::positiveTime)),
  FOLLOW(cache(RowSettings::mappings, (builder, all) -> all.forEach(each -> each.accept(builder)))),
  STRICT_READS(cache(Setting::flag, CacheBuilder::strictReads)),
  REFRESH_IN_BACKGROUND(passive(Scope.CACHE, Setting::flag));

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

  @SuppressWarnings("ImmutableEnumChecker") // Its functions have no state.
  final Rule rule;

  Key(Rule rule) {
    this.rule = rule;
  }

  /** Returns the key that this one replaces. Both cannot stand in one block. */
  Optional<Key> rival() {
    return Optional.ofNullable(
        switch (this) {
          case TIME_TO_LIVE -> TIME_TO_LIVE_BY_POPULARITY;
          case TIME_TO_LIVE_BY_POPULARITY -> TIME_TO_LIVE;
          case MAXIMUM_SIZE -> MAXIMUM_WEIGHT;
          case MAXIMUM_WEIGHT -> MAXIMUM_SIZE;
          default -> null;
        });
  }

  static List<Key> of(Scope scope) {
    return Arrays.stream(values())
        .filter(key -> key.rule.scope() == scope || key.rule.scope() == Scope.BOTH)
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
        var unused = candidate.rule.reader().apply(setting);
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
