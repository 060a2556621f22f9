package io.tieredcache.internal.store;

import io.tieredcache.StoreException;
import io.tieredcache.spi.Change;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A store that numbers and logs its changes, by shard, so that nodes can follow them. */
public interface LoggedStore extends AutoCloseable {

  /** The most operations in one script, which bounds how long Redis is held. */
  int MAX_BATCH = 256;

  /** Starts to connect; the future tells how the first attempt went. */
  CompletableFuture<Void> start(Observer observer);

  int shards();

  int shardOf(String key);

  /** Queues operations of one shard. Each one's {@link Op#onFinish} runs once. */
  void submit(int shard, List<? extends Op> ops);

  /**
   * Reads a shard's state and the log after a place.
   *
   * @param afterOutage whether the server may have been replaced since the last poll. Where the
   *     store cannot check that, it starts a new epoch.
   */
  CompletableFuture<ShardState> poll(int shard, SharedTier.Place after, boolean afterOutage);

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

  /** Takes one step of a sweep, if no other node is sweeping the shard. */
  CompletableFuture<SweepStep> sweep(int shard, SweepStep previous, long expiredLongerThan);

  /** Ends a sweep, and sets when the next is due. */
  CompletableFuture<Void> endSweep(int shard, long pauseMillis);

  CompletableFuture<SharedTier.KeyPage> scan(int shard, String cache, String cursor);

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

    /** A request failed or timed out; its operations are about to fail. */
    void failed(int shard, StoreException failure);
  }

  /**
   * Where a sweep stands.
   *
   * @param records the cursor over the records, "0" at the start and "" at the end
   * @param locks the cursor over the locks, likewise
   * @param expiredBytes the size of the backups that the step left, by {@link #ageOf age class}
   */
  record SweepStep(boolean granted, String records, String locks, Map<Integer, Long> expiredBytes) {
    public static final SweepStep START = new SweepStep(true, "0", "0", Map.of());

    public boolean isLast() {
      return records.isEmpty() && locks.isEmpty();
    }

    /** Returns the least milliseconds past the deadline in a class; eight classes double it. */
    public static long ageOf(int ageClass) {
      return (long) Math.pow(2, ageClass / 8.0);
    }
  }
}
