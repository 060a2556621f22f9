package io.tieredcache.internal.sync;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.tieredcache.StoreException;
import io.tieredcache.internal.runtime.Futures;
import java.util.concurrent.CompletableFuture;

/** The parts that follow one shard. Each uses only those before it. */
record FollowedShard(
    int index, Circuit circuit, Follower follower, Poller poller, CommandGate gate) {

  /** Completes after a round that began after the call, and fails if the shard is not usable. */
  CompletableFuture<Void> sync() {
    StoreException outage = circuit.outage();
    if (outage != null) {
      return failedFuture(outage);
    }
    return poller
        .requestRound()
        .handle(
            (ignored, failure) -> {
              if (failure != null) {
                throw circuit.unavailable(Futures.unwrap(failure));
              }
              if (follower.trustedTerm() == 0) {
                throw circuit.heldBack();
              }
              return null;
            });
  }

  boolean isDownOrUsable() {
    return circuit.isOpen() || !follower.isHeldBack();
  }
}
