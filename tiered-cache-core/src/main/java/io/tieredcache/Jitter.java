package io.tieredcache;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;
import java.util.List;
import java.util.random.RandomGenerator;

/**
 * Varies the lifetimes of entries at random, so that entries that were stored together do not
 * expire together. Instances are immutable. A fraction must be at least 0 and below 1, and a range
 * must not start below zero, or the factory throws {@link IllegalArgumentException}.
 */
public final class Jitter extends ValueObject {
  private final double below;
  private final double above;
  private final Duration least;
  private final Duration most;

  private Jitter(double below, double above, Duration least, Duration most) {
    this.below = below;
    this.above = above;
    this.least = least;
    this.most = most;
  }

  /** Keeps the time to live exact. */
  public static Jitter none() {
    return shorten(0);
  }

  /** Takes up to a fraction off the time to live: 0.1 turns 10 minutes into 9 to 10. */
  public static Jitter shorten(double fraction) {
    return new Jitter(checked(fraction), 0, Duration.ZERO, Duration.ZERO);
  }

  /** Spreads around the time to live: 0.3 turns 10 minutes into 7 to 13. */
  public static Jitter spread(double fraction) {
    return new Jitter(checked(fraction), fraction, Duration.ZERO, Duration.ZERO);
  }

  /** Adds a time from a range: 1 to 5 minutes turns 10 minutes into 11 to 15. */
  public static Jitter add(Duration least, Duration most) {
    if (least.isNegative() || most.compareTo(least) < 0) {
      throw new IllegalArgumentException(
          "jitter must add a range from zero up, but was " + least + " to " + most);
    }
    return new Jitter(0, 0, least, most);
  }

  private static double checked(double fraction) {
    if (!(fraction >= 0 && fraction < 1)) {
      throw new IllegalArgumentException(
          "jitter must be a fraction from 0 to below 1, but was " + fraction);
    }
    return fraction;
  }

  /** Draws a lifetime in milliseconds for a time to live in milliseconds. */
  public long apply(long timeToLiveMillis, RandomGenerator random) {
    double shortest = timeToLiveMillis * (1 - below) + MILLISECONDS.convert(least);
    double longest = timeToLiveMillis * (1 + above) + MILLISECONDS.convert(most);
    return Math.round(shortest + (longest - shortest) * random.nextDouble());
  }

  @Override
  List<?> fields() {
    return List.of(below, above, least, most);
  }
}
