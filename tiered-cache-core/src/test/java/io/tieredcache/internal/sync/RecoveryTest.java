package io.tieredcache.internal.sync;

import static io.tieredcache.internal.sync.States.A;
import static io.tieredcache.internal.sync.States.A_AGAIN;
import static io.tieredcache.internal.sync.States.B;
import static io.tieredcache.internal.sync.States.C;
import static io.tieredcache.internal.sync.States.epoch;
import static io.tieredcache.internal.sync.States.failover;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.internal.store.ShardState;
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
    recovery.enterTerm(STEADY, true, Loss.NONE_KNOWN, 0);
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
    recovery.enterTerm(JUST_FAILED_OVER, false, Loss.SEEN, 0);
    assertThat(recovery.mayAdvanceCheckpoint()).isFalse();
    assertThat(judge(FAILED_OVER)).isEqualTo(Verdict.WAIT);

    replay(Replay.COMPLETE);
    assertThat(recovery.mayAdvanceCheckpoint()).isTrue();
    assertThat(judge(JUST_FAILED_OVER)).isEqualTo(Verdict.WAIT);
    assertThat(judge(FAILED_OVER)).isEqualTo(Verdict.TRUST);
  }

  @Test
  void aReplayBegunBeforeTheFailoverDoesNotCount() {
    recovery.needReplay();
    int earlier = recovery.beginReplay();
    recovery.enterTerm(FAILED_OVER, false, Loss.NONE_KNOWN, 0);
    recovery.replayStarted(earlier);
    recovery.replayEnded(earlier, Replay.COMPLETE);

    assertThat(recovery.mayAdvanceCheckpoint()).isFalse();
    assertThat(judge(FAILED_OVER)).isEqualTo(Verdict.WAIT);
  }

  @Test
  void withoutAReplayOnlyAnotherNodesWordWillDo() {
    recovery.enterTerm(FAILED_OVER, false, Loss.NONE_KNOWN, 0);
    replay(null);
    assertThat(judge(FAILED_OVER)).isEqualTo(Verdict.RESET);
    assertThat(judge(VERIFIED)).isEqualTo(Verdict.TRUST);
    assertThat(recovery.mayAdvanceCheckpoint()).isFalse();
  }

  @Test
  void aNodeThatSawTheLossTakesNobodysWordEvenAfterASecondFailover() {
    recovery.enterTerm(FAILED_OVER, false, Loss.SEEN, 0);
    ShardState second = failover(C, B, 0, 2_000, true);
    recovery.enterTerm(second, false, Loss.NONE_KNOWN, 0);
    replay(null);
    assertThat(judge(second)).isEqualTo(Verdict.RESET);
  }

  @Test
  void anUntoldLossIsAwaitedBriefly() {
    recovery.enterTerm(FAILED_OVER, false, Loss.SEEN, 0);
    replay(Replay.COMPLETE);
    assertThat(recovery.judge(VERIFIED, true, 100)).isEqualTo(Verdict.WAIT);
    assertThat(recovery.judge(VERIFIED, true, 1_000)).isEqualTo(Verdict.RESET);
  }

  @Test
  void aRecreatedTopicCostsNoRecord() {
    recovery.needReplay();
    recovery.needReplay();
    assertThat(judge(STEADY)).isEqualTo(Verdict.TRUST);
    replay(Replay.OTHER_STREAM);
    assertThat(judge(STEADY)).isEqualTo(Verdict.TRUST);
  }

  @Test
  void aTrimmedTopicCostsOneEpoch() {
    recovery.needReplay();
    replay(Replay.TRIMMED);
    assertThat(judge(STEADY)).isEqualTo(Verdict.RESET);

    ShardState fresh = epoch(A_AGAIN, 0, 0);
    recovery.enterTerm(fresh, false, Loss.NONE_KNOWN, 0);
    assertThat(judge(fresh)).isEqualTo(Verdict.TRUST);
  }

  @Test
  void aSlowerNodeDoesNotStartASecondEpochForTheSameTrim() {
    recovery.needReplay();
    ShardState fresh = epoch(A_AGAIN, 0, 0);
    recovery.enterTerm(fresh, false, Loss.NONE_KNOWN, 0);
    replay(Replay.TRIMMED);
    assertThat(judge(fresh)).isEqualTo(Verdict.TRUST);
  }

  @Test
  void anOverflowNeedsACompleteReplay() {
    recovery.backlogOverflowed();
    assertThat(judge(STEADY)).isEqualTo(Verdict.WAIT);
    replay(null);
    assertThat(judge(STEADY)).isEqualTo(Verdict.RESET);
    replay(Replay.COMPLETE);
    assertThat(judge(STEADY)).isEqualTo(Verdict.TRUST);
  }
}
