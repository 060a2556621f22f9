package io.tieredcache;

import static java.util.Objects.requireNonNull;

import io.tieredcache.internal.runtime.Checks;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/**
 * A filter of the keys that exist, so that reads of other keys never reach the origin. After
 * creating a row, change its key in the cache, with {@code put} or {@code invalidate}: that
 * announces it to all nodes.
 *
 * @param seeds streams all keys that exist, reading the origin afresh on each call. It runs in the
 *     background, on one node at a time, and the stream is closed afterwards.
 * @param expectedKeys the size to start with; a filter that fills up is rebuilt larger
 * @param falsePositiveRate the share of unknown keys that may pass
 * @param rebuildInterval how often to seed anew, which forgets deleted keys
 * @param <K> the type of keys
 */
public record BloomGuard<K>(
    Callable<? extends Stream<? extends K>> seeds,
    long expectedKeys,
    double falsePositiveRate,
    Duration rebuildInterval) {
  private static final long MAX_BITS = 1L << 31;

  /** Checks the settings. */
  public BloomGuard {
    requireNonNull(seeds, "seeds");
    Checks.positive("expectedKeys", expectedKeys);
    Checks.positive("rebuildInterval", rebuildInterval);
    Checks.that(
        falsePositiveRate > 0 && falsePositiveRate < 1,
        "falsePositiveRate",
        "between 0 and 1",
        falsePositiveRate);
    long most = (long) (MAX_BITS * Math.log(2) * Math.log(2) / -Math.log(falsePositiveRate));
    Checks.that(
        expectedKeys <= most,
        "expectedKeys",
        "at most " + most + " at this falsePositiveRate, which takes 256 MiB",
        expectedKeys);
  }

  /** Returns a guard that lets 1% of unknown keys pass, and is rebuilt daily. */
  public static <K> BloomGuard<K> of(
      long expectedKeys, Callable<? extends Stream<? extends K>> seeds) {
    return new BloomGuard<>(seeds, expectedKeys, 0.01, Duration.ofDays(1));
  }

  /** Returns a copy with another false-positive rate. */
  public BloomGuard<K> withFalsePositiveRate(double rate) {
    return new BloomGuard<>(seeds, expectedKeys, rate, rebuildInterval);
  }

  /** Returns a copy that is rebuilt at another interval. */
  public BloomGuard<K> withRebuildInterval(Duration interval) {
    return new BloomGuard<>(seeds, expectedKeys, falsePositiveRate, interval);
  }
}
