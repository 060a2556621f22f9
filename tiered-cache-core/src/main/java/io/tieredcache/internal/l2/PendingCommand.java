package io.tieredcache.internal.l2;

import io.tieredcache.StoreException;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.LoggerFactory;

/** A command on its way to one shard, and the caller who waits for its reply. */
public interface PendingCommand {

  Command command();

  /** Applies an answer to this node's L1. */
  void applyToL1(Reply reply);

  /** Hands the caller the reply. */
  void complete(Reply reply);

  /**
   * Concludes a batch that a shard has answered: applies each reply to L1, advances the node's
   * position in the change log, and only then wakes the callers.
   *
   * <p>The order keeps two promises. Whoever finds the position past a change, as {@code sync()}
   * and a fenced fill do, may rely on L1 having seen it. And a caller who returns from a change can
   * neither read the old value nor take a fence that the change would still overtake.
   *
   * <p>A step that throws costs only its own command; the rest of the batch goes on.
   */
  static void settle(
      List<? extends PendingCommand> batch, List<Reply> replies, Runnable advancePosition) {
    List<Reply> outcomes = new ArrayList<>(replies);
    for (int i = 0; i < batch.size(); i++) {
      try {
        batch.get(i).applyToL1(replies.get(i));
      } catch (RuntimeException | Error e) {
        outcomes.set(i, Reply.notApplied(e));
      }
    }
    try {
      advancePosition.run();
    } catch (RuntimeException | Error e) {
      logFailure(e); // The next poll advances the position instead.
    }
    for (int i = 0; i < batch.size(); i++) {
      wake(batch.get(i), outcomes.get(i));
    }
  }

  /** Fails commands that got no answer. */
  static void failAll(List<? extends PendingCommand> commands, StoreException failure) {
    Reply failed = Reply.failed(failure);
    commands.forEach(pending -> wake(pending, failed));
  }

  private static void wake(PendingCommand pending, Reply reply) {
    try {
      pending.complete(reply);
    } catch (RuntimeException | Error e) {
      logFailure(e);
    }
  }

  private static void logFailure(Throwable failure) {
    LoggerFactory.getLogger(PendingCommand.class).error("Handling a reply has failed", failure);
  }
}
