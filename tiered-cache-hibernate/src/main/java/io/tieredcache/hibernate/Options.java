package io.tieredcache.hibernate;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigFactory;
import io.tieredcache.config.Settings;
import java.time.Duration;
import java.util.Map;

/**
 * The settings below {@code tieredcache.hibernate}.
 *
 * @param strictReads whether a transaction's first read catches up with Redis
 * @param lockTimeout how long a lock outlives a dead writer, and so the longest safe commit
 * @param failoverWait how far into an outage a write waits for Redis
 * @param commitWithoutLocks whether a write that nothing can record commits all the same
 * @param database names the database in place of its JDBC URL, unless empty
 */
record Options(
    boolean strictReads,
    Duration lockTimeout,
    Duration failoverWait,
    boolean commitWithoutLocks,
    String database) {

  private static final Map<String, Object> DEFAULTS =
      Map.of(
          "strict-reads", true,
          "lock-timeout", "15s",
          "failover-wait", "10s",
          "commit-without-locks", false,
          "database", "");

  static Options of(Settings settings) {
    Config config =
        settings
            .section("hibernate", DEFAULTS.keySet())
            .withFallback(ConfigFactory.parseMap(DEFAULTS));
    try {
      return new Options(
          config.getBoolean("strict-reads"),
          time(config, "lock-timeout", Duration.ofSeconds(1)),
          time(config, "failover-wait", Duration.ZERO),
          config.getBoolean("commit-without-locks"),
          config.getString("database"));
    } catch (ConfigException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }

  private static Duration time(Config config, String key, Duration least) {
    Duration time = config.getDuration(key);
    if (time.compareTo(least) < 0) {
      throw new IllegalArgumentException(
          "tieredcache.hibernate.%s must be at least %d s, but is %s"
              .formatted(key, least.toSeconds(), config.getString(key)));
    }
    return time;
  }
}
