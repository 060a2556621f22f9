package io.tieredcache.internal.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.spi.Change;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RecentChangesTest {
  private final RecentChanges changes = new RecentChanges();

  @Test
  void noChangeIsForgottenHoweverManyFollow() {
    long mark = changes.mark();

    IntStream.range(0, 200_000).parallel().forEach(this::change);

    assertThat(IntStream.range(0, 200_000).allMatch(key -> hasChanged(key, mark))).isTrue();
    long later = changes.mark();
    assertThat(IntStream.range(0, 200_000).noneMatch(key -> hasChanged(key, later))).isTrue();
  }

  @Test
  void aFewChangesDoNotPassForThoseOfOtherKeys() {
    long mark = changes.mark();

    IntStream.range(0, 30).forEach(this::change);

    assertThat(IntStream.range(30, 100_000).filter(key -> hasChanged(key, mark))).isEmpty();
  }

  private void change(int key) {
    changes.note(new Change(Change.Kind.PUT, "c", "item-" + key));
  }

  private boolean hasChanged(int key, long mark) {
    return changes.mayHaveChanged("c", "item-" + key, mark);
  }
}
