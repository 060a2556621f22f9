package io.tieredcache.hibernate.region;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SpellingsTest {
  @ParameterizedTest
  @CsvSource({"'ann  ', ann", "Straße, STRASSE", "Søren, soren", "İz, iz", "ＡＢ, ab", "カナ, かな"})
  void spellingsThatCollationsTakeForOneShareAToken(String one, String other) {
    assertThat(Spellings.of("T", "T:[1,\"" + one + "\"]").token())
        .isEqualTo(Spellings.of("T", "T:[1,\"" + other + "\"]").token())
        .isNotEqualTo(Spellings.of("T", "T:[2,\"" + other + "\"]").token());
  }
}
