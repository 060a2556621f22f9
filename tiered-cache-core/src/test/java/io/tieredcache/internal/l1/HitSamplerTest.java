package io.tieredcache.internal.l1;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class HitSamplerTest {
  private final LocalTier<Integer, String> l1 = new LocalTier<>(100, false);
  private final HitSampler<Integer, String> sampler = new HitSampler<>(l1);

  private void put(int key) {
    l1.reserve(key).release(new Entry<>("value", 0, 0, 0, 0, 0, 1, false, null));
  }

  private void hit(int key) {
    l1.countHit(key, l1.find(key));
  }

  @Test
  void anEntryIsPickedOnceAfterEachHitHoweverHotItIsAndInAnyRound() {
    put(1);
    for (int i = 0; i < 600; i++) {
      put(2); // Starts a round.
      assertThat(sampler.next(10)).isEmpty();
      hit(1);
      assertThat(sampler.next(10)).containsExactly(1);
    }
  }

  @Test
  void everyKeyInUseGetsItsTurn() {
    List<Integer> keys = List.of(1, 2, 3, 4, 5, 6);
    keys.forEach(this::put);
    List<Integer> picked = new ArrayList<>();

    for (int i = 0; i < 3; i++) {
      keys.forEach(this::hit);
      picked.addAll(sampler.next(2));
    }

    assertThat(picked).containsExactlyInAnyOrderElementsOf(keys);
  }

  @Test
  void aClearEndsTheWalk() {
    for (int key : List.of(1, 2)) {
      put(key);
      hit(key);
    }
    assertThat(sampler.next(1)).hasSize(1);

    l1.dropAll();

    assertThat(sampler.next(1)).isEmpty();
  }
}
