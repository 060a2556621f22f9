package io.tieredcache.benchmarks.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.benchmarks.chaos.Soak.Gauge;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class SoakTest {
  private static final Gauge THREADS = Gauge.level("threads", 4);

  @Test
  void warmUpAndSpikesAreFlat() {
    assertThat(isFlat(THREADS, i -> i < 20 ? 2 * i : i % 9 == 0 ? 90 : 40)).isTrue();
  }

  @Test
  void aSlowLeakIsNot() {
    assertThat(isFlat(THREADS, i -> 40 + i / 4)).isFalse();
  }

  @Test
  void whatRefillsMustStayUnderItsCeiling() {
    assertThat(isFlat(Gauge.bounded("log", 99), i -> i)).isTrue();
    assertThat(isFlat(Gauge.bounded("log", 98), i -> i)).isFalse();
  }

  private static boolean isFlat(Gauge gauge, LongUnaryOperator series) {
    Soak soak = new Soak();
    LongStream.range(0, 100).map(series).forEach(value -> soak.add(gauge, value));
    return soak.isFlat();
  }
}
