package io.tieredcache.internal.sync;

import static io.tieredcache.internal.sync.States.A;
import static io.tieredcache.internal.sync.States.A_AGAIN;
import static io.tieredcache.internal.sync.States.B;
import static io.tieredcache.internal.sync.States.C;
import static io.tieredcache.internal.sync.States.epoch;
import static io.tieredcache.internal.sync.States.failover;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.internal.l2.ShardState;
import io.tieredcache.internal.sync.Position.Loss;
import io.tieredcache.internal.sync.Recovery.Verdict;
import io.tieredcache.spi.Bus.Replay;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RecoveryTest {
  private static final ShardState STEADY = epoch(A, 0, 60_000);
  private static final ShardState JUST_FAILED_OVER = failover(B, A, 0, 100, false);
  private static final ShardState FAILED_OVER = failover(B, A, 0, 2_000, false);
  private static final ShardState VERIFIED = failover(B, A, 0, 2_000, true);

  private final Recovery recovery = new Recovery(true);

  @BeforeEach
  void start() {
    recovery.enterInheritedTerm(Loss.NONE_KNOWN, 0);
    assertThat(judge(STEADY)).isEqualTo(Verdict.WAIT);
    replay(Replay.COMPLETE);
    assertThat(judge(STEADY)).isEqualTo(Verdict.TRUST);
  }

  private void replay(Replay result) {
    int need = recovery.beginReplay();
    recovery.replayStarted(need);
    recovery.replayEnded(need, result);
  }

  private Verdict judge(ShardState state) {
    return recovery.judge(state, false, 0);
  }

  @Test
  void aFailoverNeedsAReplayAndTimeForWritersToObject() {
    recovery.enterInheritedTerm(Loss.REPLAYABLE, 0);
    assertThat(recovery.mayAdvanceCheckpoint()).isFalse();
    assertThat(judge(FAILED_OVER)).isEqualTo(Verdict.WAIT);

    replay(Replay.COMPLETE);
    assertThat(recovery.mayAdvanceCheckpoint()).isTrue();
    assertThat(judge(JUST_FAILED_OVER)).isEqualTo(Verdict.WAIT);
    assertThat(judge(FAILED_OVER)).isEqualTo(Verdict.TRUST);
  }

  @Test
  void aReplayBegunBeforeTheFailoverDoesNotCount() {
    recovery.requestReplay();
    int earlier = recovery.beginReplay();
    recovery.enterInheritedTerm(Loss.NONE_KNOWN, 0);
    recovery.replayStarted(earlier);
    recovery.replayEnded(earlier, Replay.COMPLETE);

    assertThat(recovery.mayAdvanceCheckpoint()).isFalse();
    assertThat(judge(FAILED_OVER)).isEqualTo(Verdict.WAIT);
  }

  @Test
  void withoutAReplayOnlyAnotherNodesWordWillDo() {
    recovery.enterInheritedTerm(Loss.NONE_KNOWN, 0);
    replay(null);
    assertThat(judge(FAILED_OVER)).isEqualTo(Verdict.RESET);
    assertThat(judge(VERIFIED)).isEqualTo(Verdict.TRUST);
    assertThat(recovery.mayAdvanceCheckpoint()).isFalse();
  }

  @Test
  void aNodeThatSawTheLossTakesNobodysWordEvenAfterASecondFailover() {
    recovery.enterInheritedTerm(Loss.REPLAYABLE, 0);
    ShardState second = failover(C, B, 0, 2_000, true);
    recovery.enterInheritedTerm(Loss.NONE_KNOWN, 0);
    replay(null);
    assertThat(judge(second)).isEqualTo(Verdict.RESET);
  }

  @Test
  void anUntoldLossIsAwaitedBriefly() {
    recovery.enterInheritedTerm(Loss.REPLAYABLE, 0);
    replay(Replay.COMPLETE);
    assertThat(recovery.judge(VERIFIED, true, 100)).isEqualTo(Verdict.WAIT);
    assertThat(recovery.judge(VERIFIED, true, 1_000)).isEqualTo(Verdict.RESET);
  }

  @Test
  void anUntoldLossIsAwaitedWhileNobodyElseTrustsTheShard() {
    recovery.enterInheritedTerm(Loss.REPLAYABLE, 0);
    replay(Replay.COMPLETE);
    assertThat(recovery.judge(failover(B, A, 0, 1_100, false), true, 1_100))
        .isEqualTo(Verdict.WAIT);
    assertThat(recovery.judge(failover(B, A, 0, 1_200, false), true, 1_200))
        .isEqualTo(Verdict.RESET);
  }

  @Test
  void aRecreatedTopicCostsNoRecord() {
    recovery.requestReplay();
    recovery.requestReplay();
    assertThat(judge(STEADY)).isEqualTo(Verdict.TRUST);
    replay(Replay.OTHER_STREAM);
    assertThat(judge(STEADY)).isEqualTo(Verdict.TRUST);
  }

  @Test
  void aLossThatOnlyTheOldTopicCouldReplayCostsAnEpoch() {
    recovery.enterInheritedTerm(Loss.REPLAYABLE, 0);
    recovery.onBusRecreated();
    replay(Replay.COMPLETE);
    assertThat(judge(VERIFIED)).isEqualTo(Verdict.RESET);
  }

  @Test
  void aTrimmedTopicCostsOneEpoch() {
    recovery.requestReplay();
    replay(Replay.TRIMMED);
    assertThat(judge(STEADY)).isEqualTo(Verdict.RESET);

    ShardState fresh = epoch(A_AGAIN, 0, 0);
    recovery.enterEpoch(Loss.NONE_KNOWN, true);
    assertThat(judge(fresh)).isEqualTo(Verdict.TRUST);
  }

  @Test
  void aSlowerNodeDoesNotStartASecondEpochForTheSameTrim() {
    recovery.requestReplay();
    int beforeTheEpoch = recovery.beginReplay();
    ShardState fresh = epoch(A_AGAIN, 0, 0);
    recovery.enterEpoch(Loss.NONE_KNOWN, true);
    recovery.replayEnded(beforeTheEpoch, Replay.TRIMMED);
    assertThat(judge(fresh)).isEqualTo(Verdict.TRUST);
  }

  @Test
  void whatWasHeardOnOneServerMovesNoCheckpointOnAnother() {
    recovery.enterEpoch(Loss.NONE_KNOWN, true);
    assertThat(recovery.mayAdvanceCheckpoint()).isTrue();

    recovery.enterEpoch(Loss.NONE_KNOWN, false);
    assertThat(recovery.mayAdvanceCheckpoint()).isFalse();
    assertThat(judge(STEADY)).isEqualTo(Verdict.TRUST);
  }

  @Test
  void anEpochThatIsOlderThanAKnownChangeNeedsACompleteReplay() {
    recovery.enterEpoch(Loss.REPLAYABLE, false);
    assertThat(judge(STEADY)).isEqualTo(Verdict.WAIT);
    replay(null);
    assertThat(judge(STEADY)).isEqualTo(Verdict.RESET);
    replay(Replay.COMPLETE);
    assertThat(judge(STEADY)).isEqualTo(Verdict.TRUST);
  }

  @Test
  void onlyAnEpochThatFollowsItMakesUpForLosingTrack() {
    recovery.onBacklogDropped();
    recovery.enterEpoch(Loss.NONE_KNOWN, true);
    assertThat(judge(STEADY)).isEqualTo(Verdict.RESET);
    recovery.enterEpoch(Loss.NONE_KNOWN, true);
    assertThat(judge(STEADY)).isEqualTo(Verdict.TRUST);
  }
}
