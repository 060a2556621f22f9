package io.tieredcache;

import java.time.Duration;
import java.time.temporal.ChronoUnit;

/**
 * How an entry past its deadline stays in service, as cache B. Both times count from the deadline.
 *
 * @param serveFor how long it is served at once while the cache's loader refreshes it. After that
 *     callers wait for a load, and get the backup only if that meets an outage.
 * @param keepFor how long it is kept at all
 */
public record Backup(Duration serveFor, Duration keepFor) {

  /** Checks that neither time is negative. */
  public Backup {
    if (serveFor.isNegative() || keepFor.isNegative()) {
      throw new IllegalArgumentException(
          "backup times must not be negative, but serveFor was %s and keepFor %s"
              .formatted(serveFor, keepFor));
    }
  }

  /** Serves a backup at once for an hour, and keeps it until it is replaced or evicted. */
  public static Backup permanent() {
    return new Backup(Duration.ofHours(1), ChronoUnit.FOREVER.getDuration());
  }

  /** Keeps nothing past its deadline. */
  public static Backup off() {
    return new Backup(Duration.ZERO, Duration.ZERO);
  }

  /** Returns a copy that serves a backup without waiting for this long. */
  public Backup servedFor(Duration time) {
    return new Backup(time, keepFor);
  }

  /** Returns a copy that keeps a backup for this long. */
  public Backup keptFor(Duration time) {
    return new Backup(serveFor, time);
  }
}
