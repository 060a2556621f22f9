package io.tieredcache.internal.codec;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.internal.key.KeySpellings;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeySpellingsTest {
  @Test
  void anIdHasTheSameSpellingsWhicheverIsGiven() {
    UUID uuid = new UUID(10, 11);

    for (List<Object> spellings :
        List.<List<Object>>of(
            List.of(-7, -7L, "-7"),
            List.of(1L << 40, "1099511627776"),
            List.of(uuid, uuid.toString()))) {
      for (Object key : spellings) {
        assertThat(KeySpellings.of(key))
            .startsWith(key)
            .containsExactlyInAnyOrderElementsOf(spellings);
      }
    }
  }

  @Test
  void otherKeysHaveOneSpelling() {
    for (Object key : List.of("007", "+7", "-0", "", "7.0", "٧", "1".repeat(20), 7.0, List.of(7))) {
      assertThat(KeySpellings.of(key)).containsExactly(key);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"7", "\"7\"", "Long(7)", "Integer(7)"})
  void anOutsideTextNamesEverySpelling(String sent) {
    assertThat(KeySpellings.textsOf(sent))
        .startsWith(sent)
        .doesNotHaveDuplicates()
        .contains("\"7\"", "Long(7)", "Integer(7)");
  }

  @Test
  void anOutsideWordNamesItsString() {
    assertThat(KeySpellings.textsOf("a b")).containsExactly("a b", "\"a b\"");
    assertThat(KeySpellings.textsOf("[Long(7)]")).containsExactly("[Long(7)]");
    assertThat(KeySpellings.textsOf("\uffffsha256:0:5000")).contains("\uffffsha256:0:5000");
  }
}
