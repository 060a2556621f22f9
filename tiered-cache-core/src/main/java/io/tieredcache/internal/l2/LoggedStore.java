package io.tieredcache.internal.l2;

import io.tieredcache.Health;
import io.tieredcache.StoreException;
import io.tieredcache.spi.Change;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A store that numbers and logs its changes, by shard, so that nodes can follow them. */
public interface LoggedStore extends AutoCloseable {

  /** The most operations in one script, which bounds how long Redis is held. */
  int MAX_BATCH = 256;

  /** Starts to connect; the future tells how the first attempt went. */
  CompletableFuture<Void> start(Observer observer);

  /** Is 1 until an address turns out to be a cluster's; see {@link Observer#resharded}. */
  int shards();

  int shardOf(String key);

  /** Queues operations of one shard. Each one's {@link Op#onFinish} runs once. */
  void submit(int shard, List<? extends Op> ops);

  /** Reads a shard's state and the log after a place. It fails if the server takes no writes. */
  CompletableFuture<ShardState> poll(int shard, SharedTier.Place after);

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

  CompletableFuture<SharedTier.KeyPage> scan(int shard, String cache, String cursor);

  /** Adds what is wrong with the store's own upkeep. */
  default void report(List<Health.Problem> problems) {}

  long requests();

  long failures();

  @Override
  void close();

  /** Called on I/O threads. */
  interface Observer {
    /** Returns the term whose records this node may use, or 0. */
    long trustedTerm(int shard);

    /** Returns the place up to which this node has applied all changes. */
    SharedTier.Place place(int shard);

    /** This node's changes got a number, and their operations have been answered. */
    void committed(int shard, long term, long number, List<Change> changes);

    /** The store has more shards than it told at first. No request has succeeded yet. */
    void resharded();

    /** A request failed or timed out; its operations are about to fail. */
    void failed(int shard, StoreException failure);
  }
}
