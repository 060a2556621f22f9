package io.tieredcache.internal.l2;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.StoreException;
import io.tieredcache.spi.Change;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The records that all nodes share. No call blocks, and futures may complete on an I/O thread. */
public interface L2 {

  /** Holds what the nodes of one site share among themselves, so it is never imported. */
  String INTERNAL_CACHE = "#internal";

  /** Has the tags for keys, and their tokens for values. */
  String TAG_CACHE = Change.TAG_CACHE;

  /**
   * Runs commands, in no particular order. The future has a reply for each, in the commands' order.
   * It never fails: a command without an answer gets a {@code FAILED} reply.
   */
  CompletableFuture<List<Reply>> execute(List<? extends Command> commands, L1Effect effect);

  /** Runs commands that have no effect on L1. */
  @CanIgnoreReturnValue
  default CompletableFuture<List<Reply>> execute(List<? extends Command> commands) {
    return execute(commands, (index, reply) -> {});
  }

  /** Runs one command that has no effect on L1. */
  @CanIgnoreReturnValue
  default CompletableFuture<Reply> execute(Command command) {
    return execute(List.of(command)).thenApply(replies -> replies.get(0));
  }

  /** Records changes whose commands have failed. Fails if nothing durable took them. */
  CompletableFuture<Void> recordElsewhere(List<Change> changes, StoreException cause);

  int shards();

  /** Returns some of a cache's keys in one shard. Start with the cursor "0". */
  CompletableFuture<KeyPage> scan(int shard, String cache, String cursor);

  /** What commands do to this node's L1. See {@link PendingCommand#settle} for when it runs. */
  @FunctionalInterface
  interface L1Effect {
    /**
     * Applies an answer to the command at this index, and must not block. It is not called for a
     * {@code FAILED} reply. It is called once for each shard if the command concerns a whole cache,
     * and once for each attempt if the command is sent again. If it throws, the command fails.
     */
    void apply(int index, Reply reply);
  }

  /** Keys, and the cursor for more, which is "0" at the end. */
  record KeyPage(List<String> keys, String cursor) {}
}
