package io.tieredcache;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How long an expired entry stays in service. Both times count from the entry's expiry.
 *
 * <p>For {@link #serveFor}, a read gets the expired value at once while the cache's loader
 * refreshes it in the background, which HTTP calls stale-while-revalidate. After that, and until
 * {@link #keepFor}, a read waits for a load and gets the expired value only if the origin has an
 * outage, which HTTP calls stale-if-error. An invalidated entry is never a backup.
 *
 * <p>Instances are immutable.
 */
public final class Backup extends ValueObject {
  private final Duration serveFor;

  /** Null until it is chosen: the backup is then kept for as long as it is served. */
  private final @Nullable Duration keepFor;

  /**
   * Creates a policy from both times. With a null {@code keepFor}, a backup is kept for as long as
   * it is served.
   *
   * @throws IllegalArgumentException if a time is negative
   */
  public Backup(Duration serveFor, @Nullable Duration keepFor) {
    this.serveFor = serveFor;
    this.keepFor = keepFor;
    if (serveFor.isNegative() || keepFor().isNegative()) {
      throw new IllegalArgumentException(
          "backup times must not be negative, but serveFor was %s and keepFor %s"
              .formatted(serveFor, keepFor()));
    }
  }

  /** Serves a backup at once for an hour, and keeps it until it is replaced or evicted. */
  public static Backup permanent() {
    return new Backup(Duration.ofHours(1), ChronoUnit.FOREVER.getDuration());
  }

  /** Keeps nothing past its expiry, so the time to live bounds a value's age. */
  public static Backup off() {
    return new Backup(Duration.ZERO, null);
  }

  /**
   * Returns a copy that serves a backup without waiting for this long. {@code
   * off().servedFor(time)} also keeps the backup for that time.
   *
   * @throws IllegalArgumentException if the time is negative
   */
  public Backup servedFor(Duration time) {
    return new Backup(time, keepFor);
  }

  /**
   * Returns a copy that keeps a backup for this long. Once it is gone, it is no longer served
   * either.
   *
   * @throws IllegalArgumentException if the time is negative
   */
  public Backup keptFor(Duration time) {
    return new Backup(serveFor, requireNonNull(time, "time"));
  }

  /** Returns how long a backup is served without waiting for a load. */
  public Duration serveFor() {
    return serveFor;
  }

  /** Returns how long a backup is kept at all. */
  public Duration keepFor() {
    return keepFor == null ? serveFor : keepFor;
  }

  @Override
  List<?> fields() {
    return List.of(serveFor, keepFor());
  }
}
