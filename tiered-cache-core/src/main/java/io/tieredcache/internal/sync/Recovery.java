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
 * <p>A node does not import the events that its server has, so having read the bus proves nothing
 * about any other server. There it must replay the bus from that server's checkpoint before it
 * moves the checkpoint. Meanwhile it holds the records back, unless they are younger than every
 * change that it knows of. If it knows of a loss that no replay can repair, it starts a new epoch.
 *
 * <p>Each node decides for itself, so none depends on another's survival. Guarded by the follower.
 */
final class Recovery {
  /** Within this time every writer notices a failover, and imports what the bus lacks. */
  private static final long GRACE_MILLIS = 1_500;

  /** How long a node waits for the bus to deliver a lost change that it knows of. */
  private static final long LOST_EVENT_WAIT_MILLIS = 500;

  /** Nobody reads during the grace, so it may wait longer, as long as a reset still fits in. */
  private static final long LATEST_RESET_MILLIS = GRACE_MILLIS - 300;

  enum Verdict {
    TRUST,
    WAIT,
    /** The records may be wrong beyond repair, so a new epoch must discard them. */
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

  /** Numbers the requests for a replay. A replay that serves an earlier one does not count. */
  private int request;

  private boolean wantsReplay;
  private boolean hasReadSinceCheckpoint;

  /** Whether the backlog was dropped without a replacement, so that all records must go. */
  private boolean backlogDropped;

  private boolean resetSinceDrop;

  Recovery(boolean hasBus) {
    this.hasBus = hasBus;
  }

  /** Enters a term that may lack changes: the node's first, or one that a failover began. */
  void enterInheritedTerm(Loss known, long now) {
    // A loss that no replay has made up for yet is carried through a second failover.
    loss = Comparators.max(loss, known);
    termNoticedAt = now;
    heldBack = true;
    requestReplay();
  }

  /** Enters a term that began with no records. */
  void enterEpoch(Loss known, boolean onSameServer) {
    loss = known;
    heldBack = known != Loss.NONE_KNOWN;
    backlogDropped &= !(onSameServer && resetSinceDrop);
    if (!onSameServer || outcome != Outcome.COMPLETE) {
      requestReplay();
    }
  }

  void onBacklogDropped() {
    backlogDropped = true;
    resetSinceDrop = false;
  }

  boolean isBacklogDropped() {
    return backlogDropped;
  }

  /** Notes that the bus has lost its past, and with it the changes that were to be replayed. */
  void onBusRecreated() {
    loss = loss == Loss.REPLAYABLE ? Loss.UNTRACEABLE : loss;
  }

  void requestReplay() {
    request++;
    wantsReplay = hasBus;
    hasReadSinceCheckpoint = false;
    outcome = hasBus ? Outcome.PENDING : Outcome.INCOMPLETE;
  }

  /** Returns the request that a replay begun now will serve, or 0 if there is none. */
  int beginReplay() {
    boolean wanted = wantsReplay;
    wantsReplay = false;
    return wanted ? request : 0;
  }

  /** Notes that delivery has started over, at or before the checkpoint. */
  void replayStarted(int served) {
    hasReadSinceCheckpoint |= served == request;
  }

  /** Takes a replay's result, which is null if the bus did not answer. Tells whether it counts. */
  @CanIgnoreReturnValue
  boolean replayEnded(int served, Bus.@Nullable Replay result) {
    if (served != request) {
      return false;
    }
    if (result == null) {
      requestReplay();
    }
    // What a recreated bus has lost is lost for good, so the checkpoint may move to the new one.
    hasReadSinceCheckpoint |= result == Bus.Replay.OTHER_STREAM;
    outcome =
        result == Bus.Replay.COMPLETE
            ? Outcome.COMPLETE
            : result == Bus.Replay.TRIMMED ? Outcome.TRIMMED : Outcome.INCOMPLETE;
    return true;
  }

  /** Returns whether the node has read every event since the checkpoint, and so may move it. */
  boolean mayAdvanceCheckpoint() {
    // A reset may be due, and only the old checkpoint would tell another node so.
    return hasReadSinceCheckpoint && !(heldBack && outcome == Outcome.INCOMPLETE);
  }

  Verdict judge(ShardState state, boolean hasLostChangeMissingFromBus, long now) {
    if (backlogDropped || loss == Loss.UNTRACEABLE || outcome == Outcome.TRIMMED) {
      resetSinceDrop = true;
      return Verdict.RESET;
    }
    if (heldBack) {
      boolean failedOver = !state.verified();
      if (hasLostChangeMissingFromBus) {
        boolean mayWait =
            now - termNoticedAt < LOST_EVENT_WAIT_MILLIS
                || (failedOver && state.termAgeMillis() < LATEST_RESET_MILLIS);
        return hasBus && mayWait ? Verdict.WAIT : Verdict.RESET;
      }
      if (outcome == Outcome.INCOMPLETE && (failedOver || loss == Loss.REPLAYABLE)) {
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
