package io.tieredcache.internal.sync;

import static io.tieredcache.internal.sync.States.A;
import static io.tieredcache.internal.sync.States.A_AGAIN;
import static io.tieredcache.internal.sync.States.B;
import static io.tieredcache.internal.sync.States.C;
import static io.tieredcache.internal.sync.States.epoch;
import static io.tieredcache.internal.sync.States.event;
import static io.tieredcache.internal.sync.States.failover;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.internal.sync.Position.Loss;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class PositionTest {
  private long now;
  private final Position position = new Position(() -> now);

  @BeforeEach
  void start() {
    assertThat(position.enter(epoch(A, 0, 0), 0)).isEqualTo(Loss.NONE_KNOWN);
  }

  @Test
  void neverPassesAGapInAnyOrder() {
    List<Integer> numbers = new ArrayList<>(IntStream.rangeClosed(1, 2_000).boxed().toList());
    Collections.shuffle(numbers, new Random(1));
    BitSet added = new BitSet();
    for (int number : numbers) {
      assertThat(position.has(number)).isFalse();
      position.add(number, false);
      added.set(number);
      assertThat(position.has(number)).isTrue();
      assertThat(position.applied()).isEqualTo(added.nextClearBit(1) - 1);
    }
  }

  @Test
  void aFailoverTakesItBackToWhatSurvived() {
    List.of(1, 2, 3, 5).forEach(number -> position.add(number, false));

    assertThat(position.enter(failover(B, A, 2, 0, false), 0)).isEqualTo(Loss.REPLAYABLE);
    assertThat(position.applied()).isEqualTo(2);
    assertThat(position.has(5)).isFalse();
    assertThat(position.hasLostChangeMissingFromBus()).isFalse();
  }

  @Test
  void aLostChangeIsUntoldUntilTheBusTellsOfIt() {
    List.of(1, 2).forEach(number -> position.add(number, true));
    position.enter(failover(B, A, 1, 0, false), 0);
    assertThat(position.hasLostChangeMissingFromBus()).isTrue();

    position.onBusEvent(event(A, 2, "k"));
    assertThat(position.hasLostChangeMissingFromBus()).isFalse();
  }

  @Test
  void changesThatTheLogNoLongerHeldCountAsUntold() {
    position.skipLostEntries(10);
    position.enter(failover(B, A, 9, 0, false), 0);
    assertThat(position.hasLostChangeMissingFromBus()).isTrue();
  }

  @Test
  void anOldSnapshotMayLackWhatAnEarlierTermLeftUnheard() {
    position.add(1, true);
    assertThat(position.enter(failover(B, A, 1, 0, false), 0)).isEqualTo(Loss.NONE_KNOWN);
    assertThat(position.enter(failover(C, A, 0, 0, false), 0)).isEqualTo(Loss.UNTRACEABLE);
  }

  @Test
  void anOldSnapshotIsReplayedIfTheBusDeliversItsLastEventsLate() {
    position.add(1, true);
    position.enter(failover(B, A, 0, 0, false), 0);
    position.onBusEvent(event(A, 1, "k"));
    position.add(1, true);

    assertThat(position.enter(failover(C, A, 0, 0, false), 0)).isEqualTo(Loss.REPLAYABLE);
    assertThat(position.hasLostChangeMissingFromBus()).isTrue();
    position.onBusEvent(event(B, 1, "k"));
    assertThat(position.hasLostChangeMissingFromBus()).isFalse();
  }

  private void learnAt(long time, boolean expectsEvent) {
    now = time;
    position.add(position.applied() + 1, expectsEvent);
  }

  @Test
  void anotherServersEpochIsDoubtedIfItIsOlderThanAChange() {
    learnAt(900, false);
    assertThat(position.enter(epoch(B, 0, 200), 1_000)).isEqualTo(Loss.REPLAYABLE);
    learnAt(1_900, true);
    assertThat(position.enter(epoch(A, 0, 200), 2_000)).isEqualTo(Loss.UNTRACEABLE);
    learnAt(2_700, true);
    assertThat(position.enter(epoch(C, 0, 200), 3_000)).isEqualTo(Loss.NONE_KNOWN);
  }

  @Test
  void anAnswerThatCrossesAFlushCausesNoSecondEpoch() {
    learnAt(900, true);
    assertThat(position.enter(epoch(A_AGAIN, 0, 200), 1_000)).isEqualTo(Loss.NONE_KNOWN);
  }

  @Test
  void whatARecreatedBusOnceToldIsUntoldAgain() {
    List.of(1, 2).forEach(number -> position.add(number, false));
    position.onBusRecreated();
    position.enter(failover(B, A, 1, 0, false), 0);
    assertThat(position.hasLostChangeMissingFromBus()).isTrue();
  }
}
