package io.tieredcache.internal.sync;

import com.google.common.collect.Comparators;
import io.tieredcache.internal.store.ShardState;
import io.tieredcache.internal.sync.Position.Loss;
import io.tieredcache.spi.Bus;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether this node may use a shard's records. At its start, after a failover and after its
 * backlog overflowed, it holds them back until it has replayed the bus from the shard's checkpoint.
 * If a loss is known that no replay can name, a new epoch trades the warm cache for a right one.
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
  private boolean overflowed;
  private long termNoticedAt;

  /** Identifies the latest need for a replay; one begun for an earlier need does not count. */
  private int need;

  private boolean wantsReplay;
  private boolean heardSinceCheckpoint;

  /** Whether an epoch has begun since the need arose, so that what was trimmed before is moot. */
  private boolean epochSinceNeed;

  Recovery(boolean hasBus) {
    this.hasBus = hasBus;
  }

  void enterTerm(ShardState state, boolean firstContact, Loss known, long now) {
    // A loss that no replay has made up for yet is carried through a second failover.
    loss = state.previousTerm() != 0 ? Comparators.max(loss, known) : known;
    termNoticedAt = now;
    if (firstContact || state.previousTerm() != 0) {
      heldBack = true;
      needReplay();
    } else if (!overflowed || state.termAgeMillis() < GRACE_MILLIS) {
      // A new epoch holds nothing that an older change could have replaced.
      heldBack = false;
      overflowed = false;
      epochSinceNeed = true;
    }
  }

  void backlogOverflowed() {
    heldBack = true;
    overflowed = true;
    needReplay();
  }

  void needReplay() {
    need++;
    wantsReplay = hasBus;
    heardSinceCheckpoint = false;
    epochSinceNeed = false;
    outcome = hasBus ? Outcome.PENDING : Outcome.INCOMPLETE;
  }

  /** Returns the need that a replay begun now will serve, or 0 if there is none. */
  int beginReplay() {
    boolean wanted = wantsReplay;
    wantsReplay = false;
    return wanted ? need : 0;
  }

  void replayStarted(int served) {
    heardSinceCheckpoint |= served == need;
  }

  /** Takes a replay's result, which is null if the bus did not answer. */
  void replayEnded(int served, Bus.@Nullable Replay result) {
    if (served != need) {
      return;
    }
    if (result == null) {
      needReplay();
    }
    outcome =
        result == Bus.Replay.COMPLETE
            ? Outcome.COMPLETE
            : result == Bus.Replay.TRIMMED ? Outcome.TRIMMED : Outcome.INCOMPLETE;
  }

  /** Returns whether the node has heard every event since the checkpoint, and so may move it. */
  boolean mayAdvanceCheckpoint() {
    return heardSinceCheckpoint;
  }

  Verdict judge(ShardState state, boolean knowsOfUntoldLoss, long now) {
    if (loss == Loss.UNTRACEABLE || (outcome == Outcome.TRIMMED && !epochSinceNeed)) {
      return Verdict.RESET;
    }
    if (heldBack) {
      boolean failedOver = !state.verified();
      if (knowsOfUntoldLoss) {
        return hasBus && now - termNoticedAt < PATIENCE_MILLIS ? Verdict.WAIT : Verdict.RESET;
      }
      if (outcome == Outcome.INCOMPLETE && (failedOver || overflowed || loss == Loss.SEEN)) {
        return Verdict.RESET;
      }
      if (outcome == Outcome.PENDING || (failedOver && state.termAgeMillis() < GRACE_MILLIS)) {
        return Verdict.WAIT;
      }
      heldBack = false;
      overflowed = false;
      loss = Loss.NONE_KNOWN;
    }
    return Verdict.TRUST;
  }
}
