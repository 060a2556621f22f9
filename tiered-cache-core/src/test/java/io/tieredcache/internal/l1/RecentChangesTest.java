package io.tieredcache.internal.l1;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.FakeTime;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.LockAccess.Watch;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.spi.Change;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RecentChangesTest {
  private final RecentChanges changes = new RecentChanges(new Clock(new FakeTime()));

  @Test
  void noChangeIsForgottenHoweverManyFollow() {
    Fence mark = changes.fence();

    IntStream.range(0, 200_000).parallel().forEach(this::change);

    assertThat(IntStream.range(0, 200_000).allMatch(key -> hasChanged(key, mark))).isTrue();
    Fence later = changes.fence();
    assertThat(IntStream.range(0, 200_000).noneMatch(key -> hasChanged(key, later))).isTrue();
  }

  @Test
  void aFewChangesDoNotPassForThoseOfOtherKeys() {
    Fence mark = changes.fence();

    IntStream.range(0, 30).forEach(this::change);

    assertThat(IntStream.range(30, 100_000).filter(key -> hasChanged(key, mark))).isEmpty();
  }

  @Test
  void aWatchCarriesAMarkPastItsOwnersLock() {
    Watch watch = changes.watch("c", "item-1", changes.fence(), 7);

    changes.note(new Change(Change.Kind.LOCK, "c", "item-1", 7, 1_000));
    changes.note(new Change(Change.Kind.INVALIDATE, "other", null));
    change(2);
    changes.note(new Change(Change.Kind.UNLOCK, "c", "item-1", 7, 0));

    Fence mark = watch.end();
    assertThat(hasChanged(1, mark)).isFalse();
    change(1);
    assertThat(hasChanged(1, mark)).isTrue();
  }

  @Test
  void aWatchSeesEveryOtherChangeSinceItsMark() {
    List<Runnable> others =
        List.of(
            () -> change(1),
            () -> changes.note(new Change(Change.Kind.LOCK, "c", "item-1", 8, 1_000)),
            () -> changes.note(new Change(Change.Kind.INVALIDATE, "c", null)),
            changes::noteEverything);
    for (Runnable other : others) {
      Fence mark = changes.fence();
      Watch early = changes.watch("c", "item-1", mark, 7);
      other.run();
      assertThat(early.end()).isEqualTo(Fence.NONE);
      assertThat(changes.watch("c", "item-1", mark, 7).end()).isEqualTo(Fence.NONE);
    }
  }

  @Test
  void aWatchThatAnotherDisplacedVouchesForNothing() {
    Watch first = changes.watch("c", "item-1", changes.fence(), 7);
    Watch second = changes.watch("c", "item-1", changes.fence(), 8);

    assertThat(first.end()).isEqualTo(Fence.NONE);
    assertThat(second.end()).isNotEqualTo(Fence.NONE);
  }

  private void change(int key) {
    changes.note(new Change(Change.Kind.PUT, "c", "item-" + key));
  }

  private boolean hasChanged(int key, Fence mark) {
    return changes.mayHaveChanged("c", "item-" + key, mark);
  }
}
