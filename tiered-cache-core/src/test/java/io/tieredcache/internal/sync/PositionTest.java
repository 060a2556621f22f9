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
  private final Position position = new Position();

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

    assertThat(position.enter(failover(B, A, 2, 0, false), 0)).isEqualTo(Loss.SEEN);
    assertThat(position.applied()).isEqualTo(2);
    assertThat(position.has(5)).isFalse();
    assertThat(position.knowsOfUntoldLoss()).isFalse();
  }

  @Test
  void aLostChangeIsUntoldUntilTheBusTellsOfIt() {
    List.of(1, 2).forEach(number -> position.wrote(number, 0));
    position.enter(failover(B, A, 1, 0, false), 0);
    assertThat(position.knowsOfUntoldLoss()).isTrue();

    position.heard(event(A, 2, "k"));
    assertThat(position.knowsOfUntoldLoss()).isFalse();
  }

  @Test
  void changesThatTheLogNoLongerHeldCountAsUntold() {
    position.giveUpOn(10);
    position.enter(failover(B, A, 9, 0, false), 0);
    assertThat(position.knowsOfUntoldLoss()).isTrue();
  }

  @Test
  void anOldSnapshotMayLackWhatAnEarlierTermLeftUnheard() {
    position.wrote(1, 0);
    assertThat(position.enter(failover(B, A, 1, 0, false), 0)).isEqualTo(Loss.NONE_KNOWN);
    assertThat(position.enter(failover(C, A, 0, 0, false), 0)).isEqualTo(Loss.UNTRACEABLE);
  }

  @Test
  void anotherServersEpochIsDoubtedIfItIsOlderThanAnOwnChange() {
    position.wrote(1, 900);
    assertThat(position.enter(epoch(B, 0, 200), 1_000)).isEqualTo(Loss.UNTRACEABLE);
    position.wrote(1, 1_700);
    assertThat(position.enter(epoch(C, 0, 200), 2_000)).isEqualTo(Loss.NONE_KNOWN);
  }

  @Test
  void anAnswerThatCrossesAFlushCausesNoSecondEpoch() {
    position.wrote(1, 900);
    assertThat(position.enter(epoch(A_AGAIN, 0, 200), 1_000)).isEqualTo(Loss.NONE_KNOWN);
  }
}
