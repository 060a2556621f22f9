package io.tieredcache.benchmarks.chaos;

import java.time.Duration;
import java.util.random.RandomGenerator;

/**
 * The keys of the workload. A few hot ones change many times a second, which makes races. The cold
 * ones change about every ten seconds, so that a lost change stays visible. Steady ones never
 * change but expire quickly, in a cache of their own whose L1 evicts nothing: a copy of them is
 * known to exist, and nothing but a fault ends their leases.
 */
final class Keys {
  static final int CHANGING = 2_048;
  static final int STEADY = 32;
  static final int COUNT = CHANGING + STEADY;
  static final int L1_SIZE = 768;

  private static final int HOT = 16;

  /** Read so often that they stay in L1. */
  private static final int POPULAR = 384;

  private Keys() {}

  static boolean isSteady(int key) {
    return key >= CHANGING;
  }

  static Duration timeToLive(int key) {
    return isSteady(key) ? Duration.ofMillis(400) : Duration.ofSeconds(key % 16 == 3 ? 2 : 600);
  }

  static int toRead(RandomGenerator random) {
    return random.nextInt(100) < 10 ? CHANGING + random.nextInt(STEADY) : changingToRead(random);
  }

  static int changingToRead(RandomGenerator random) {
    int draw = random.nextInt(100);
    return random.nextInt(draw < 8 ? HOT : draw < 82 ? POPULAR : CHANGING);
  }

  static int toChange(RandomGenerator random) {
    return random.nextInt(random.nextInt(100) < 70 ? HOT : CHANGING);
  }
}
