package io.tieredcache.internal.l2;

import io.tieredcache.spi.Change;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The numbered changes of a {@link Store}'s shards, which nodes follow and repair. */
public interface ChangeLog {

  /** Reads a shard's state and the log after a place. It fails if the server takes no writes. */
  CompletableFuture<ShardState> poll(int shard, Place after);

  /**
   * Applies changes that came from the bus, and moves the checkpoint, unless the shard's term or
   * checkpoint is no longer as polled. Tells whether it did.
   *
   * @param verified whether the shard now lacks nothing that a failover lost
   */
  CompletableFuture<Boolean> importChanges(
      int shard, ShardState polled, List<Change> changes, String checkpoint, boolean verified);

  /** Starts a new epoch, which makes all records of a shard misses, if it is still in this term. */
  CompletableFuture<Void> reset(int shard, long term);
}
