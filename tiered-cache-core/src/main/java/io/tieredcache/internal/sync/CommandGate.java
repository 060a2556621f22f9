package io.tieredcache.internal.sync;

import com.google.common.collect.Iterables;
import io.tieredcache.StoreException;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.PendingCommand;
import io.tieredcache.internal.l2.Store;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Decides when a command may go to its shard. One whose key is in the backlog waits for a round to
 * import that key, and later changes of the key wait behind it, so that they keep their order.
 */
final class CommandGate {
  /** How many rounds a command waits for the import of its key, which may keep changing. */
  private static final int MAX_ROUNDS = 5;

  private record Waiting(PendingCommand pending, int rounds) {}

  private final int shard;
  private final Store store;
  private final Circuit circuit;
  private final Follower follower;
  private final Poller poller;

  /** The changes that are in the queue, or have left it and are not with the store yet. */
  private final ChangeCounter waitingChanges = new ChangeCounter();

  // Guarded by this.
  private final List<Waiting> queue = new ArrayList<>();
  private boolean awaitsRound;

  CommandGate(int shard, Store store, Circuit circuit, Follower follower, Poller poller) {
    this.shard = shard;
    this.store = store;
    this.circuit = circuit;
    this.follower = follower;
    this.poller = poller;
  }

  void submit(List<? extends PendingCommand> commands) {
    // The trust is read last, because a follower withdraws it before it drops its backlog.
    if (waitingChanges.total() == 0
        && !circuit.isOpen()
        && follower.backlog.size() == 0
        && follower.trustedTerm() != 0) {
      store.submit(shard, commands);
      return;
    }
    Release release = new Release();
    synchronized (this) {
      commands.forEach(pending -> release.addOrEnqueue(pending, 0, waitingChanges));
    }
    release.run();
    awaitRound();
  }

  /** Takes back a command that found its shard in another term, which a round will enter. */
  void submitAfterRound(PendingCommand pending) {
    synchronized (this) {
      enqueue(pending, 0, waitingChanges);
    }
    awaitRound();
  }

  private void enqueue(PendingCommand pending, int rounds, ChangeCounter ahead) {
    queue.add(new Waiting(pending, rounds));
    ahead.addIfChange(pending.command(), 1);
  }

  private void awaitRound() {
    synchronized (this) {
      if (awaitsRound || queue.isEmpty()) {
        return;
      }
      awaitsRound = true;
    }
    poller.requestRound().whenComplete((ignored, failure) -> retryQueue());
  }

  private void retryQueue() {
    Release release = new Release();
    synchronized (this) {
      List<Waiting> all = List.copyOf(queue);
      queue.clear();
      ChangeCounter ahead = new ChangeCounter();
      all.forEach(waiting -> release.addOrEnqueue(waiting.pending, waiting.rounds + 1, ahead));
    }
    try {
      release.run();
    } finally {
      synchronized (this) {
        Iterables.concat(release.ready, release.refused.keySet())
            .forEach(pending -> waitingChanges.addIfChange(pending.command(), -1));
        awaitsRound = false;
      }
      awaitRound();
    }
  }

  /** Commands that need not wait. They are picked under the lock, and sent or failed without it. */
  private final class Release {
    final List<PendingCommand> ready = new ArrayList<>();
    final Map<PendingCommand, StoreException> refused = new LinkedHashMap<>();

    void addOrEnqueue(PendingCommand pending, int roundsWaited, ChangeCounter ahead) {
      Command command = pending.command();
      StoreException outage = circuit.outage();
      boolean awaitsReplay = follower.backlog.awaitsReplay(command.cache());
      boolean blocked = awaitsReplay || follower.backlog.blocks(command);
      boolean waits = blocked && !awaitsReplay && roundsWaited < MAX_ROUNDS;
      if (command.loggedAs() != null && ahead.overlaps(command)) {
        enqueue(pending, roundsWaited, ahead);
      } else if (outage != null) {
        refused.put(pending, outage);
      } else if (command.needsTrust() && (follower.trustedTerm() == 0 || (blocked && !waits))) {
        refused.put(pending, circuit.heldBack());
      } else if (waits) {
        enqueue(pending, roundsWaited, ahead);
      } else {
        ready.add(pending);
      }
    }

    void run() {
      if (!ready.isEmpty()) {
        store.submit(shard, ready);
      }
      refused.forEach((pending, cause) -> PendingCommand.failAll(List.of(pending), cause));
    }
  }
}
