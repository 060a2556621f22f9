package io.tieredcache.internal.l1;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The hot table, through its tier. A hot entry is a copy, and so not the one that Caffeine has. */
class HotTableTest {
  private final LocalTier<Object, String> tier = new LocalTier<>(10, true);

  @Test
  void aHotEntryKeepsEveryField() {
    Entry<String> entry = new Entry<String>(new byte[50], 41, 1, 2, (1L << 48) - 3).with(4, 5);
    tier.reserve("key").release(entry);

    promote("key");

    assertThat(tier.findValue("key"))
        .usingRecursiveComparison()
        .comparingOnlyFields(
            "held", "payloadOffset", "writtenAt", "quietUntil", "deadline", "weight")
        .isEqualTo(entry);
    assertThat(tier.findValue("key").version()).isEqualTo((1L << 48) - 3);
  }

  @Test
  void anEvictedEntryLeaves() {
    install("key", "value", 10);
    promote("key");

    // An entry that is asked for more often takes its place.
    for (int i = 0; i < 1_000 && tier.find("key") != null; i++) {
      install("rival", "value", 10);
    }

    assertThat(tier.evictions()).isPositive();
    assertThat(tier.findValue("key")).isNull();
  }

  @Test
  void anEntryThatALoadReplacesOrFindsGoneLeaves() {
    install("key", "old", 1);
    promote("key");
    install("key", "new", 1);
    assertThat(tier.findValue("key").held).isEqualTo("new");

    promote("key");
    install("key", null, 1);
    assertThat(tier.findValue("key")).isNull();
  }

  @Test
  void keysWithOneHashKeepTheirOwnValues() {
    install("Aa", "first", 1);
    install("BB", "second", 1);
    promote("Aa");
    assertThat(tier.findValue("BB").held).isEqualTo("second");

    promote("BB");
    tier.drop("Aa");

    assertThat(tier.findValue("Aa")).isNull();
    assertThat(tier.findValue("BB").held).isEqualTo("second");
  }

  @Test
  void theCallersKeyMayChangeAfterItsHit() {
    install(List.of("Aa"), "value", 1);
    List<String> callers = new ArrayList<>(List.of("Aa"));
    promote(callers);

    callers.set(0, "BB"); // Of the same hash.

    assertThat(tier.findValue(callers)).isNull();
    assertThat(tier.findValue(List.of("Aa"))).isNotNull().isNotSameAs(tier.find(List.of("Aa")));
  }

  private void install(Object key, String value, int weight) {
    tier.reserve(key).release(new Entry<String>(value, 0, 0, 0, 0).with(0, weight));
  }

  private void promote(Object key) {
    Entry<String> entry = tier.findValue(key);
    entry.inheritHits(Entry.MAX_HITS);
    tier.countHit(key, entry, 0);
    assertThat(tier.findValue(key)).isNotNull().isNotSameAs(entry);
  }
}
