package io.tieredcache;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/**
 * A Bloom filter of the keys that exist, so that reads of other keys never reach the origin. After
 * you create a row, call {@code put} or {@code invalidate} for its key, which adds the key to the
 * filter on all nodes. Until the filter has been seeded, all keys pass.
 *
 * <p>Instances are immutable.
 *
 * @param <K> the type of keys
 */
public final class BloomGuard<K> extends ValueObject {
  private static final long MAX_BITS = 1L << 31;

  private final Callable<? extends Stream<? extends K>> seeds;
  private final long expectedKeys;
  private final double falsePositiveRate;
  private final Duration rebuildInterval;

  /**
   * Creates a guard from all its settings.
   *
   * @throws IllegalArgumentException if a setting is out of range, or the filter would take more
   *     than 256 MiB
   */
  public BloomGuard(
      Callable<? extends Stream<? extends K>> seeds,
      long expectedKeys,
      double falsePositiveRate,
      Duration rebuildInterval) {
    check(expectedKeys > 0, "expectedKeys must be positive", expectedKeys);
    check(
        rebuildInterval.compareTo(Duration.ZERO) > 0,
        "rebuildInterval must be positive",
        rebuildInterval);
    check(
        falsePositiveRate > 0 && falsePositiveRate < 1,
        "falsePositiveRate must be between 0 and 1",
        falsePositiveRate);
    long most = (long) (MAX_BITS * Math.log(2) * Math.log(2) / -Math.log(falsePositiveRate));
    check(
        expectedKeys <= most,
        "expectedKeys must be at most " + most + " at this falsePositiveRate, which takes 256 MiB",
        expectedKeys);
    this.seeds = requireNonNull(seeds, "seeds");
    this.expectedKeys = expectedKeys;
    this.falsePositiveRate = falsePositiveRate;
    this.rebuildInterval = rebuildInterval;
  }

  private static void check(boolean valid, String rule, Object value) {
    if (!valid) {
      throw new IllegalArgumentException(rule + ", but was " + value);
    }
  }

  /**
   * Returns a guard that lets 1% of unknown keys pass, and is rebuilt daily.
   *
   * @param expectedKeys the size to start with; a filter that fills up is rebuilt larger
   * @param seeds streams all keys that exist, reading the origin afresh on each call. It runs on a
   *     background thread, on one node at a time, and the stream is closed afterwards.
   */
  public static <K> BloomGuard<K> of(
      long expectedKeys, Callable<? extends Stream<? extends K>> seeds) {
    return new BloomGuard<>(seeds, expectedKeys, 0.01, Duration.ofDays(1));
  }

  /** Returns a copy with another false-positive rate, which must lie between 0 and 1. */
  public BloomGuard<K> withFalsePositiveRate(double rate) {
    return new BloomGuard<>(seeds, expectedKeys, rate, rebuildInterval);
  }

  /** Returns a copy that is rebuilt at another interval, which must be positive. */
  public BloomGuard<K> withRebuildInterval(Duration interval) {
    return new BloomGuard<>(seeds, expectedKeys, falsePositiveRate, interval);
  }

  /** Returns the source of all keys that exist. */
  public Callable<? extends Stream<? extends K>> seeds() {
    return seeds;
  }

  /** Returns the number of keys for which the first filter is sized. */
  public long expectedKeys() {
    return expectedKeys;
  }

  /** Returns the share of unknown keys that may pass. */
  public double falsePositiveRate() {
    return falsePositiveRate;
  }

  /** Returns how often the filter is seeded anew, which makes it forget deleted keys. */
  public Duration rebuildInterval() {
    return rebuildInterval;
  }

  @Override
  List<?> fields() {
    return List.of(seeds, expectedKeys, falsePositiveRate, rebuildInterval);
  }
}
