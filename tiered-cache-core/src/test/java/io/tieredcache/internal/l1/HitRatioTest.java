package io.tieredcache.internal.l1;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** L1 tells Caffeine of only some hits, which must not cost it hits. */
class HitRatioTest {
  private static final int SIZE = 500;
  private static final int READS = 1_200_000;

  @Test
  void theHitRatioOnSkewedKeysIsCaffeines() {
    var tier = new LocalTier<Integer, String>(SIZE, false);
    Cache<Integer, String> plain =
        Caffeine.newBuilder().executor(Runnable::run).maximumSize(SIZE).build();
    var random = new SplittableRandom(1);
    int lead = 0;

    for (int i = 0; i < READS; i++) {
      int key = (int) (20 * SIZE * Math.pow(random.nextDouble(), 5)); // Zipf, with exponent 0.8.
      Entry<String> entry = tier.findValue(key);
      if (entry == null) {
        tier.reserve(key).release(new Entry<>("value", 0, 0, 0, 0, 0, 1, false, null));
      } else {
        tier.countHit(key, entry);
        lead++;
      }
      if (plain.getIfPresent(key) == null) {
        plain.put(key, "value");
      } else {
        lead--;
      }
    }

    assertThat(100.0 * lead / READS).as("points ahead of Caffeine").isGreaterThan(-1);
  }
}
