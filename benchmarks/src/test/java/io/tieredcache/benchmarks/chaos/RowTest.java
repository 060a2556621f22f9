package io.tieredcache.benchmarks.chaos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import org.junit.jupiter.api.Test;

class RowTest {

  @Test
  void aLargeValueIsAcceptedOnlyWhole() {
    Row row = new Row(7, 3, 42);
    String text = row.formatLarge();
    String ofAnother = new Row(7, 3, 43).formatLarge();

    assertThat(text).hasSizeGreaterThan(100_000);
    assertThat(Row.parse(text)).isEqualTo(row);
    for (String damaged :
        List.of("", text.substring(0, 50_000), text.substring(0, 99) + ofAnother.substring(99))) {
      assertThatIllegalArgumentException().isThrownBy(() -> Row.parse(damaged));
    }
  }
}
