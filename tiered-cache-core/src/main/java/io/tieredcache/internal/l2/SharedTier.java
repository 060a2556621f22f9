package io.tieredcache.internal.l2;

import io.tieredcache.Health;
import io.tieredcache.ManagerStats;
import io.tieredcache.StoreException;
import io.tieredcache.spi.Change;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** The L2, as the engine sees it. No call blocks; callbacks may run on an I/O thread. */
public interface SharedTier extends AutoCloseable {

  /** Holds what the nodes of one site share among themselves, so it is never imported. */
  String INTERNAL_CACHE = "#internal";

  /** Blocks until the tier is usable or known to be down, and throws if it refuses this node. */
  default void start() {}

  int shards();

  /**
   * Runs operations, in no particular order, and calls {@code done} when each has its status.
   * Operations on a whole cache must come once for each shard.
   */
  void execute(List<? extends Op> ops, Runnable done);

  /** Records changes that {@link #execute} could not. Fails if nothing durable took them. */
  CompletableFuture<Void> recordElsewhere(List<Change> changes, StoreException cause);

  /** Completes once this node has applied every change that was acknowledged before the call. */
  CompletableFuture<Void> sync();

  /** Like {@link #sync}, but tries the store even if it is thought to be down or held back. */
  CompletableFuture<Void> probe();

  /** Completes once this node has applied every change that came before a finished read. */
  CompletableFuture<Void> syncUpTo(Op read);

  /** Returns the last moment at which this node is known to have missed no change. */
  long confirmedAt();

  /** Returns, by shard, the place up to which this node has applied all changes. */
  List<Place> places();

  /** Passes on the changes after the places, and tells whether all of them were still known. */
  CompletableFuture<Boolean> changesSince(List<Place> places, Consumer<Change> consumer);

  /** Returns some of a cache's keys. Start with cursor "0". */
  CompletableFuture<KeyPage> scan(int shard, String cache, String cursor);

  /** Does the periodic work that is due. */
  void tick();

  void report(List<Health.Problem> problems);

  ManagerStats stats();

  @Override
  void close();

  /** A change's place in a shard's numbering. */
  record Place(long term, long number) {}

  /** Keys, and the cursor for more, which is "0" at the end. */
  record KeyPage(List<String> keys, String cursor) {}
}
