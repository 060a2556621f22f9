package io.tieredcache.hibernate.internal.region;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FoldedIdTest {
  @ParameterizedTest
  @CsvSource({"'ann  ', ann", "Straße, STRASSE", "Søren, soren", "İz, iz", "ＡＢ, ab", "カナ, かな"})
  void spellingsThatCollationsTakeForOneShareAToken(String one, String other) {
    assertThat(FoldedId.of("T", "T:[1,\"" + one + "\"]").token())
        .isEqualTo(FoldedId.of("T", "T:[1,\"" + other + "\"]").token())
        .isNotEqualTo(FoldedId.of("T", "T:[2,\"" + other + "\"]").token());
  }
}
