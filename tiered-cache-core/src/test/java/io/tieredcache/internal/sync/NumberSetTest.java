package io.tieredcache.internal.sync;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import java.util.Random;
import org.junit.jupiter.api.Test;

class NumberSetTest {
  private final NumberSet numbers = new NumberSet();

  @Test
  void holdsWhatWasAddedAndNotRemovedHoweverFarApart() {
    Random random = new Random(1);
    RangeSet<Long> expected = TreeRangeSet.create();
    for (int step = 0; step < 3_000; step++) {
      long number = 32_768L * random.nextInt(1 + step / 100) + random.nextInt(8);
      switch (random.nextInt(5)) {
        case 0, 1 -> {
          numbers.add(number);
          expected.add(Range.closedOpen(number, number + 1));
        }
        case 2, 3 -> {
          numbers.remove(number);
          expected.remove(Range.closedOpen(number, number + 1));
        }
        default -> {
          numbers.addAll(number, number + 3);
          expected.add(Range.closedOpen(number, number + 3));
        }
      }
      if (step % 250 == 249) {
        assertThat(numbers.toRanges()).isEqualTo(expected);
      }
    }
  }

  @Test
  void scatteredNumbersTakeBoundedSpaceAndNoneIsForgotten() {
    for (long number = 0; number < 200_000; number += 10) {
      numbers.add(number);
    }

    RangeSet<Long> held = numbers.toRanges();

    assertThat(held.asRanges()).hasSizeLessThanOrEqualTo(4096);
    for (long number = 0; number < 200_000; number += 10) {
      assertThat(held.contains(number)).isTrue();
    }
  }
}
