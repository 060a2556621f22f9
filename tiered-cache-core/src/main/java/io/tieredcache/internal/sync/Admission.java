package io.tieredcache.internal.sync;

import io.tieredcache.StoreException;
import io.tieredcache.internal.l2.LoggedStore;
import io.tieredcache.internal.l2.Op;
import java.util.ArrayList;
import java.util.List;

/**
 * Decides when an operation may go to its shard. One whose key is in the backlog waits for a round
 * to import that, and later changes of the key wait behind it, so that they keep their order.
 */
final class Admission {
  /** How many rounds an operation waits for the import of its key, which may keep changing. */
  private static final int MAX_ROUNDS = 5;

  private record Waiting(Op op, int rounds) {}

  private record Refusal(Op op, StoreException cause) {}

  private final int shard;
  private final LoggedStore store;
  private final Circuit circuit;
  private final Follower follower;
  private final Poller poller;

  /** The changes that are in the queue, or have left it and are not with the store yet. */
  private final NameCounts waitingChanges = new NameCounts();

  // Guarded by this.
  private final List<Waiting> queue = new ArrayList<>();
  private boolean awaitsRound;

  Admission(int shard, LoggedStore store, Circuit circuit, Follower follower, Poller poller) {
    this.shard = shard;
    this.store = store;
    this.circuit = circuit;
    this.follower = follower;
    this.poller = poller;
  }

  void admit(List<? extends Op> ops) {
    // Read in this order: a backlog that is given up withdraws the trust before it is emptied.
    if (waitingChanges.total() == 0
        && !circuit.isOpen()
        && follower.backlog.size() == 0
        && follower.trustedTerm() != 0) {
      store.submit(shard, ops);
      return;
    }
    Leaving leaving = new Leaving();
    synchronized (this) {
      for (Op op : ops) {
        if (!leaving.takes(op, 0, waitingChanges)) {
          enqueue(op, 0, waitingChanges);
        }
      }
    }
    leaving.dispatch();
    awaitRound();
  }

  /** Takes back an operation that found its shard in another term, which a round will enter. */
  void admitAfterRound(Op op) {
    synchronized (this) {
      enqueue(op, 0, waitingChanges);
    }
    awaitRound();
  }

  private void enqueue(Op op, int rounds, NameCounts ahead) {
    queue.add(new Waiting(op, rounds));
    if (op.kind != null) {
      ahead.add(op.cache, op.key, 1);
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
    List<Op> leavingChanges = new ArrayList<>();
    synchronized (this) {
      List<Waiting> all = List.copyOf(queue);
      queue.clear();
      NameCounts ahead = new NameCounts();
      for (Waiting waiting : all) {
        if (!leaving.takes(waiting.op, waiting.rounds + 1, ahead)) {
          enqueue(waiting.op, waiting.rounds + 1, ahead);
        } else if (waiting.op.kind != null) {
          leavingChanges.add(waiting.op);
        }
      }
    }
    try {
      leaving.dispatch();
    } finally {
      synchronized (this) {
        leavingChanges.forEach(op -> waitingChanges.add(op.cache, op.key, -1));
        awaitsRound = false;
      }
      awaitRound();
    }
  }

  /** Operations that need not wait. They are picked under the lock, and dispatched without it. */
  private final class Leaving {
    private final List<Op> ready = new ArrayList<>();
    private final List<Refusal> refused = new ArrayList<>();

    boolean takes(Op op, int roundsWaited, NameCounts ahead) {
      if (op.kind != null && ahead.overlaps(op)) {
        return false;
      }
      StoreException outage = circuit.outage();
      if (outage != null) {
        refused.add(new Refusal(op, outage));
        return true;
      }
      boolean awaitsReplay = follower.backlog.awaitsReplay(op.cache);
      boolean blocked = awaitsReplay || follower.backlog.blocks(op);
      boolean waits = blocked && !awaitsReplay && roundsWaited < MAX_ROUNDS;
      if (op.needsTrust() && (follower.trustedTerm() == 0 || (blocked && !waits))) {
        refused.add(new Refusal(op, circuit.heldBack()));
      } else if (waits) {
        return false;
      } else {
        ready.add(op);
      }
      return true;
    }

    void dispatch() {
      if (!ready.isEmpty()) {
        store.submit(shard, ready);
      }
      refused.forEach(refusal -> refusal.op.fail(refusal.cause));
    }
  }
}
