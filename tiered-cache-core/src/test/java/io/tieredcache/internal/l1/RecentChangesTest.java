package io.tieredcache.internal.l1;

import static io.tieredcache.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.FakeTime;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.LockAccess.Watch;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.spi.Change;
import java.lang.ref.WeakReference;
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
  void noLockIsOverlookedHoweverManyAreHeld() {
    for (int key = 0; key < 110_000; key++) {
      changes.note(new Change(Change.Kind.LOCK, "c", "item-" + key, 7, 1_000));
    }
    Fence now = changes.fence();

    assertThat(IntStream.range(0, 110_000))
        .allMatch(key -> changes.locks.mayHaveCovered("c", "item-" + key, null, now));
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

  @Test
  void tagsAreToldApartHoweverBusyTheKeysUntilTooManyHaveChanged() {
    Fence fence = changes.fence();
    for (int i = 0; i < RecentTagChanges.MAX_TAGS; i++) {
      changes.note(new Change(Change.Kind.PUT, "rows", "k" + i));
      changes.note(new Change(Change.Kind.INVALIDATE, Change.TAG_CACHE, "t" + i));
    }
    assertThat(changes.watchTags(List.of("a", "b", "k1"), 0, fence).isCurrent()).isTrue();
    assertThat(changes.watchTags(List.of("a", "t0"), 0, fence).isCurrent()).isFalse();

    Fence later = changes.fence();
    changes.note(new Change(Change.Kind.INVALIDATE, Change.TAG_CACHE, "one too many"));

    assertThat(changes.watchTags(List.of("t0"), 0, fence).isCurrent()).isFalse();
    assertThat(changes.watchTags(List.of("t0", "t1"), 0, later).isCurrent()).isTrue();
  }

  @Test
  void missedChangesEndAllTagsButNotThoseWatchedAfterwards() {
    EntryTags first = changes.watchTags(List.of("a"), 0, changes.fence());
    changes.noteEverything();
    EntryTags second = changes.watchTags(List.of("a"), 0, changes.fence());
    assertThat(first.isCurrent()).isFalse();
    assertThat(second.isCurrent()).isTrue();

    changes.note(new Change(Change.Kind.INVALIDATE, Change.TAG_CACHE, null));

    assertThat(second.isCurrent()).isFalse();
  }

  @Test
  void aTagIsForgottenWithItsLastEntry() {
    TagWatches watches = new TagWatches();
    WeakReference<?> watch = new WeakReference<>(watches.of("a"));

    eventually(
        () -> {
          System.gc();
          assertThat(watch.get()).isNull();
        });
    assertThat(watches.of("a").ended).isFalse();
  }
}
