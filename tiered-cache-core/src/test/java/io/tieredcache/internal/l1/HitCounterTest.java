package io.tieredcache.internal.l1;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HitCounterTest {
  private final HitCounter counter = new HitCounter();

  @Test
  void countsExactlyWithMoreThreadsThanCells() throws InterruptedException {
    Runnable work = () -> IntStream.range(0, 10_000).forEach(i -> counter.increment());
    List<Thread> threads = Stream.generate(() -> new Thread(work)).limit(200).toList();
    threads.forEach(Thread::start);
    for (Thread thread : threads) {
      thread.join();
    }
    assertThat(counter.sum()).isEqualTo(2_000_000);
  }

  @Test
  void itsDiceSampleEachKeyOfACycle() {
    int[] samples = new int[128];
    for (int hit = 0; hit < 128 * 12_800; hit++) {
      samples[hit % 128] += counter.increment() >>> 57 == 0 ? 1 : 0;
    }
    assertThat(IntStream.of(samples)).allMatch(count -> count > 50 && count < 150);
  }
}
