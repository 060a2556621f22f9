package io.tieredcache.benchmarks.speed;

import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Skewed key ids, of which 0 is the most popular. It is safe for any number of threads. */
final class Zipf {
  private final double[] cumulative;

  Zipf(int keys, double exponent) {
    cumulative =
        IntStream.rangeClosed(1, keys).mapToDouble(rank -> Math.pow(rank, -exponent)).toArray();
    Arrays.parallelPrefix(cumulative, Double::sum);
  }

  int next(SplittableRandom random) {
    int found =
        Arrays.binarySearch(cumulative, random.nextDouble(cumulative[cumulative.length - 1]));
    return found >= 0 ? found : -found - 1;
  }

  /** Returns the same ids in every JVM. */
  int[] sample(int count) {
    SplittableRandom random = new SplittableRandom(1);
    return IntStream.range(0, count).map(unused -> next(random)).toArray();
  }
}
