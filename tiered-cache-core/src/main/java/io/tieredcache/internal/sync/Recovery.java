package io.tieredcache.internal.sync;

import com.google.common.collect.Comparators;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.internal.l2.ShardState;
import io.tieredcache.internal.sync.Position.Loss;
import io.tieredcache.spi.Bus;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether this node may use a shard's records, and whether it may move the checkpoint.
 *
 * <p>A node skips the events that its server holds, so what it has heard vouches for that server
 * alone. On any other, it must replay the bus from that server's checkpoint before it moves it. It
 * holds the records back meanwhile, unless they are younger than every change that it knows of. If
 * a loss is known that no replay can name, a new epoch trades the warm cache for a right one.
 *
 * <p>Each node decides for itself, so none depends on another's survival. Guarded by the follower.
 */
final class Recovery {
  /** Time for every writer to notice a failover, and to object if the bus lacks its changes. */
  private static final long GRACE_MILLIS = 1_500;

  /** How long a node waits for the bus to tell of a lost change that it knows of. */
  private static final long PATIENCE_MILLIS = 500;

  enum Verdict {
    TRUST,
    WAIT,
    RESET
  }

  enum Outcome {
    PENDING,
    COMPLETE,
    /** There is no bus, it did not answer, or it was recreated. */
    INCOMPLETE,
    /** It has dropped events that the shard may lack. */
    TRIMMED
  }

  private final boolean hasBus;
  private Outcome outcome = Outcome.PENDING;
  private boolean heldBack = true;
  private Loss loss = Loss.NONE_KNOWN;
  private long termNoticedAt;

  /** Identifies the latest need for a replay; one begun for an earlier need does not count. */
  private int need;

  private boolean wantsReplay;
  private boolean heardSinceCheckpoint;

  /** Whether changes were dropped with nothing to stand in for them, so that all must go. */
  private boolean lostTrack;

  private boolean resetSinceLosingTrack;

  Recovery(boolean hasBus) {
    this.hasBus = hasBus;
  }

  /** Enters a term that may lack changes: the node's first, or one that a failover began. */
  void enterInheritedTerm(Loss known, long now) {
    // A loss that no replay has made up for yet is carried through a second failover.
    loss = Comparators.max(loss, known);
    termNoticedAt = now;
    heldBack = true;
    needReplay();
  }

  /** Enters a term that began with no records. */
  void enterEpoch(Loss known, boolean onSameServer) {
    loss = known;
    heldBack = known != Loss.NONE_KNOWN;
    lostTrack &= !(onSameServer && resetSinceLosingTrack);
    if (!onSameServer || outcome != Outcome.COMPLETE) {
      needReplay();
    }
  }

  void loseTrack() {
    lostTrack = true;
    resetSinceLosingTrack = false;
  }

  boolean hasLostTrack() {
    return lostTrack;
  }

  /** Notes that the bus has lost its past, and with it the changes that were to be replayed. */
  void busWasRecreated() {
    loss = loss == Loss.SEEN ? Loss.UNTRACEABLE : loss;
  }

  void needReplay() {
    need++;
    wantsReplay = hasBus;
    heardSinceCheckpoint = false;
    outcome = hasBus ? Outcome.PENDING : Outcome.INCOMPLETE;
  }

  /** Returns the need that a replay begun now will serve, or 0 if there is none. */
  int beginReplay() {
    boolean wanted = wantsReplay;
    wantsReplay = false;
    return wanted ? need : 0;
  }

  /** Notes that delivery has started over, at or before the checkpoint. */
  void replayStarted(int served) {
    heardSinceCheckpoint |= served == need;
  }

  /** Takes a replay's result, which is null if the bus did not answer. Tells whether it counts. */
  @CanIgnoreReturnValue
  boolean replayEnded(int served, Bus.@Nullable Replay result) {
    if (served != need) {
      return false;
    }
    if (result == null) {
      needReplay();
    }
    // What a recreated bus has lost is lost for good, so the checkpoint may move to the new one.
    heardSinceCheckpoint |= result == Bus.Replay.OTHER_STREAM;
    outcome =
        result == Bus.Replay.COMPLETE
            ? Outcome.COMPLETE
            : result == Bus.Replay.TRIMMED ? Outcome.TRIMMED : Outcome.INCOMPLETE;
    return true;
  }

  /** Returns whether the node has heard every event since the checkpoint, and so may move it. */
  boolean mayAdvanceCheckpoint() {
    return heardSinceCheckpoint;
  }

  Verdict judge(ShardState state, boolean knowsOfUntoldLoss, long now) {
    if (lostTrack || loss == Loss.UNTRACEABLE || outcome == Outcome.TRIMMED) {
      resetSinceLosingTrack = true;
      return Verdict.RESET;
    }
    if (heldBack) {
      boolean failedOver = !state.verified();
      if (knowsOfUntoldLoss) {
        return hasBus && now - termNoticedAt < PATIENCE_MILLIS ? Verdict.WAIT : Verdict.RESET;
      }
      if (outcome == Outcome.INCOMPLETE && (failedOver || loss == Loss.SEEN)) {
        return Verdict.RESET;
      }
      if (outcome == Outcome.PENDING || (failedOver && state.termAgeMillis() < GRACE_MILLIS)) {
        return Verdict.WAIT;
      }
      heldBack = false;
      loss = Loss.NONE_KNOWN;
    }
    return Verdict.TRUST;
  }
}
