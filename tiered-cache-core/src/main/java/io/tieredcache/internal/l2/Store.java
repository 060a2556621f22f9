package io.tieredcache.internal.l2;

import io.tieredcache.Health;
import io.tieredcache.StoreException;
import io.tieredcache.spi.Change;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Redis, as the code that follows it sees it. Unlike {@link L2}, it runs whatever it is given, and
 * leaves it to its {@link Observer} to judge which records this node may use.
 */
public interface Store extends ChangeLog, AutoCloseable {

  /** The most commands in one script, which bounds how long Redis is held. */
  int MAX_BATCH = 256;

  /** Starts to connect; the future tells how the first attempt went. */
  CompletableFuture<Void> start(Observer observer);

  /** Is 1 until an address turns out to be a cluster's; see {@link Observer#resharded}. */
  int shards();

  int shardOf(String key);

  /** Queues commands of one shard. Each is completed once, with any status but {@code AGAIN}. */
  void submit(int shard, List<? extends PendingCommand> commands);

  CompletableFuture<L2.KeyPage> scan(int shard, String cache, String cursor);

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
    Place place(int shard);

    /** Returns the highest number that this node has applied, with or without gaps before it. */
    Place newestKnown(int shard);

    /**
     * This node's changes got a number, and their replies have been applied to L1.
     *
     * @param othersWereTold whether Redis published them to at least one other node
     */
    void committed(int shard, long term, long number, List<Change> changes, boolean othersWereTold);

    /**
     * Redis has published a log entry, or a reply has carried one. Entries may be lost, repeated or
     * out of order. This node's own are left out, because their replies apply them.
     */
    void published(int shard, long term, long number, ShardState.LogEntry entry);

    /**
     * Returns whether the reads of a cache should bring the tokens of their records' tags along.
     */
    default boolean wantsTokens(int shard, String cache) {
      return false;
    }

    /** A writer relies on each subscriber to relay its change, so only a node may be one. */
    default boolean hearsMessages() {
      return true;
    }

    /** The store has more shards than it told at first. No request has succeeded yet. */
    void resharded();

    /** A request failed or timed out; its commands are about to fail. */
    void failed(int shard, StoreException failure);
  }
}
