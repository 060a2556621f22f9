package io.tieredcache.internal.l1;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import java.util.List;
import org.junit.jupiter.api.Test;

class HeapBudgetTest {
  private static final int BUDGET = 1_000_000;

  private final HeapBudget budget = new HeapBudget(BUDGET);
  private final LocalTier<Integer, String> first = new LocalTier<>(budget);
  private final LocalTier<Integer, String> second = new LocalTier<>(budget);
  private final LocalTier<Integer, String> small = new LocalTier<>(budget);

  private static void fill(LocalTier<Integer, String> tier, int entries, int bytes) {
    for (int key = 0; key < entries; key++) {
      tier.reserve(key).release(new Entry<String>("value", 0, 0, 1, 1, 0, bytes, false, null));
    }
  }

  private long used() {
    return first.usedBytes() + second.usedBytes() + small.usedBytes();
  }

  @Test
  void busyCachesSplitWhatASmallOneLeavesAndNeverExceedTheBudget() {
    fill(small, 10, 1_000);
    for (int round = 0; round < 3; round++) {
      for (LocalTier<Integer, String> busy : List.of(first, second)) {
        fill(busy, 2_000, 1_000);
        assertThat(used()).isLessThanOrEqualTo(BUDGET);
        assertThat(budget.takePressure()).isTrue();
        budget.rebalance();
      }
    }

    assertThat(small.size()).isEqualTo(10);
    assertThat(List.of(first.size(), second.size())).allMatch(size -> size >= 480);
  }

  @Test
  void aValueLargerThanAnEqualShareFindsRoomTheSecondTime() {
    fill(first, 1, BUDGET / 2);
    assertThat(first.size()).isZero();

    budget.rebalance();
    fill(first, 1, BUDGET / 2);

    assertThat(first.size()).isOne();
  }

  @Test
  void aClosedCacheLeavesItsShareAndANewOneGetsSome() {
    second.close();
    small.close();
    fill(first, 2_000, 1_000);
    assertThat(first.size()).isGreaterThan(990);

    LocalTier<Integer, String> late = new LocalTier<>(budget);
    fill(late, 2_000, 1_000);
    budget.rebalance();
    fill(late, 2_000, 1_000);

    assertThat(late.size()).isBetween(490L, 500L);
    assertThat(first.size()).isBetween(490L, 500L);
  }

  @Test
  void cachesWithoutASizeKeepToAnEighthOfTheHeap() {
    int megabytes = (int) ((Runtime.getRuntime().maxMemory() / 8) >> 20);
    try (TieredCacheManager node = TieredCacheManager.builder("heap").build()) {
      TieredCache<Integer, byte[]> files = node.cache("files", Integer.class, byte[].class).build();
      TieredCache<Integer, byte[]> pages = node.cache("pages", Integer.class, byte[].class).build();
      byte[] megabyte = new byte[1 << 20];
      for (int key = 0; key < megabytes; key++) {
        files.put(key, megabyte);
        pages.put(key, megabyte);
      }

      assertThat(files.stats().size() + pages.stats().size()).isBetween(1L, (long) megabytes);
    }
  }
}
