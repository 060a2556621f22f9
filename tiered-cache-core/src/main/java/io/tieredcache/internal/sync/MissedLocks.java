package io.tieredcache.internal.sync;

import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.runtime.Clock;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Makes up for the locks in a part of the log that this node has skipped. Without Redis, the node
 * keeps its loads of such keys in L1, and if the owner dies after its commit, no change removes
 * them. All shards share this, since a tag's lock may lie in another shard than its entries.
 */
final class MissedLocks {
  private final Clock clock;
  private final Set<Integer> failedShards = ConcurrentHashMap.newKeySet();

  /** A lock that lasts longer has been renewed, which the log tells of. */
  private volatile long heldUntil = Long.MIN_VALUE;

  MissedLocks(Clock clock) {
    this.clock = clock;
  }

  void onSkipped() {
    heldUntil = clock.now() + Command.LOCK_MILLIS;
  }

  void onFailedCommand(int shard) {
    if (clock.now() < heldUntil) {
      failedShards.add(shard);
    }
  }

  /** Returns, once, whether L1 may hold a load that the shard would have refused. */
  boolean takeDoubt(int shard) {
    return failedShards.remove(shard);
  }
}
