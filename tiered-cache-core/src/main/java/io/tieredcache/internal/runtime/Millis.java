package io.tieredcache.internal.runtime;

import java.time.Duration;

/** Spans of time as milliseconds, capped so that sums of them cannot overflow. */
public final class Millis {
  /** A century: for ever, yet a TTL, so that Redis's volatile eviction policies still apply. */
  public static final long FOREVER = Duration.ofDays(36_525).toMillis();

  private Millis() {}

  /** Rounds up, so that a positive span stays positive. */
  public static long of(Duration span) {
    if (span.isNegative()) {
      return 0;
    }
    return span.toSeconds() >= FOREVER / 1000 ? FOREVER : span.plusNanos(999_999).toMillis();
  }
}
