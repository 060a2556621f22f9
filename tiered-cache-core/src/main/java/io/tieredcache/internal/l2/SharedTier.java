package io.tieredcache.internal.l2;

import java.util.List;

/** Runs mutable operations as commands, for the callers that have yet to move to {@link L2}. */
public interface SharedTier extends ManagedL2 {

  default void execute(List<? extends Op> ops, Runnable done) {
    // A command on a whole cache reaches all shards by itself.
    List<? extends Op> sent = ops.stream().filter(op -> op.key != null || op.shard == 0).toList();
    execute(sent.stream().map(Op::toCommand).toList(), (i, reply) -> sent.get(i).answer(reply))
        .thenAccept(
            replies -> {
              ops.forEach(op -> op.status = Op.Status.DONE);
              for (int i = 0; i < replies.size(); i++) {
                sent.get(i).take(replies.get(i));
              }
              done.run();
            });
  }

  default java.util.concurrent.CompletableFuture<Void> syncUpTo(Op read) {
    return syncUpTo(java.util.Objects.requireNonNull(read.reply));
  }
}
