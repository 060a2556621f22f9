package io.tieredcache.internal.sync;

import io.tieredcache.StoreException;
import io.tieredcache.internal.l2.PendingCommand;
import io.tieredcache.internal.l2.Store;
import java.util.ArrayList;
import java.util.List;

/**
 * Decides when a command may go to its shard. One whose key is in the backlog waits for a round to
 * import that, and later changes of the key wait behind it, so that they keep their order.
 */
final class Admission {
  /** How many rounds a command waits for the import of its key, which may keep changing. */
  private static final int MAX_ROUNDS = 5;

  private record Waiting(PendingCommand pending, int rounds) {}

  private record Refusal(PendingCommand pending, StoreException cause) {}

  private final int shard;
  private final Store store;
  private final Circuit circuit;
  private final Follower follower;
  private final Poller poller;

  /** The changes that are in the queue, or have left it and are not with the store yet. */
  private final NameCounts waitingChanges = new NameCounts();

  // Guarded by this.
  private final List<Waiting> queue = new ArrayList<>();
  private boolean awaitsRound;

  Admission(int shard, Store store, Circuit circuit, Follower follower, Poller poller) {
    this.shard = shard;
    this.store = store;
    this.circuit = circuit;
    this.follower = follower;
    this.poller = poller;
  }

  void admit(List<? extends PendingCommand> commands) {
    // Read in this order: a backlog that is given up withdraws the trust before it is emptied.
    if (waitingChanges.total() == 0
        && !circuit.isOpen()
        && follower.backlog.size() == 0
        && follower.trustedTerm() != 0) {
      store.submit(shard, commands);
      return;
    }
    Leaving leaving = new Leaving();
    synchronized (this) {
      for (PendingCommand pending : commands) {
        if (!leaving.takes(pending, 0, waitingChanges)) {
          enqueue(pending, 0, waitingChanges);
        }
      }
    }
    leaving.dispatch();
    awaitRound();
  }

  /** Takes back a command that found its shard in another term, which a round will enter. */
  void admitAfterRound(PendingCommand pending) {
    synchronized (this) {
      enqueue(pending, 0, waitingChanges);
    }
    awaitRound();
  }

  private void enqueue(PendingCommand pending, int rounds, NameCounts ahead) {
    queue.add(new Waiting(pending, rounds));
    if (pending.command().loggedAs() != null) {
      ahead.add(pending.command().cache(), pending.command().key(), 1);
    }
  }

  private void awaitRound() {
    synchronized (this) {
      if (awaitsRound || queue.isEmpty()) {
        return;
      }
      awaitsRound = true;
    }
    poller.requestRound().whenComplete((ignored, failure) -> resume());
  }

  private void resume() {
    Leaving leaving = new Leaving();
    List<PendingCommand> leavingChanges = new ArrayList<>();
    synchronized (this) {
      List<Waiting> all = List.copyOf(queue);
      queue.clear();
      NameCounts ahead = new NameCounts();
      for (Waiting waiting : all) {
        if (!leaving.takes(waiting.pending, waiting.rounds + 1, ahead)) {
          enqueue(waiting.pending, waiting.rounds + 1, ahead);
        } else if (waiting.pending.command().loggedAs() != null) {
          leavingChanges.add(waiting.pending);
        }
      }
    }
    try {
      leaving.dispatch();
    } finally {
      synchronized (this) {
        leavingChanges.forEach(
            pending -> waitingChanges.add(pending.command().cache(), pending.command().key(), -1));
        awaitsRound = false;
      }
      awaitRound();
    }
  }

  /** Commands that need not wait. They are picked under the lock, and dispatched without it. */
  private final class Leaving {
    private final List<PendingCommand> ready = new ArrayList<>();
    private final List<Refusal> refused = new ArrayList<>();

    boolean takes(PendingCommand pending, int roundsWaited, NameCounts ahead) {
      if (pending.command().loggedAs() != null && ahead.overlaps(pending.command())) {
        return false;
      }
      StoreException outage = circuit.outage();
      if (outage != null) {
        refused.add(new Refusal(pending, outage));
        return true;
      }
      boolean awaitsReplay = follower.backlog.awaitsReplay(pending.command().cache());
      boolean blocked = awaitsReplay || follower.backlog.blocks(pending.command());
      boolean waits = blocked && !awaitsReplay && roundsWaited < MAX_ROUNDS;
      if (pending.command().needsTrust() && (follower.trustedTerm() == 0 || (blocked && !waits))) {
        refused.add(new Refusal(pending, circuit.heldBack()));
      } else if (waits) {
        return false;
      } else {
        ready.add(pending);
      }
      return true;
    }

    void dispatch() {
      if (!ready.isEmpty()) {
        store.submit(shard, ready);
      }
      refused.forEach(refusal -> PendingCommand.failAll(List.of(refusal.pending), refusal.cause));
    }
  }
}
