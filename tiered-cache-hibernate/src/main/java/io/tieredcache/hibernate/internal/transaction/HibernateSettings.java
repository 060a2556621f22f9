package io.tieredcache.hibernate.internal.transaction;

import io.tieredcache.config.Section;
import io.tieredcache.config.Settings;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/**
 * The settings below {@code tieredcache.hibernate}.
 *
 * @param strictReads whether a transaction's first read catches up with Redis
 * @param lockTimeout how long a lock outlives a dead writer, and so the longest safe commit
 * @param failoverWait how far into an outage a write waits for Redis
 * @param commitWithoutLocks whether a write that nothing can record commits all the same
 * @param database names the database in place of its JDBC URL, unless empty
 * @param singleDatabase whether all connections lead to one database, if the settings say
 */
public record HibernateSettings(
    boolean strictReads,
    Duration lockTimeout,
    Duration failoverWait,
    boolean commitWithoutLocks,
    String database,
    Optional<Boolean> singleDatabase) {

  private static final Set<String> KEYS =
      Set.of(
          "strict-reads",
          "lock-timeout",
          "failover-wait",
          "commit-without-locks",
          "database",
          "single-database");

  public static HibernateSettings of(Settings settings) {
    Section section = settings.section("hibernate", KEYS);
    return new HibernateSettings(
        section.flag("strict-reads", true),
        section.time("lock-timeout", Duration.ofSeconds(1), Duration.ofSeconds(15)),
        section.time("failover-wait", Duration.ZERO, Duration.ofSeconds(10)),
        section.flag("commit-without-locks", false),
        section.text("database", ""),
        section.text("single-database", "").isEmpty()
            ? Optional.empty()
            : Optional.of(section.flag("single-database", false)));
  }
}
