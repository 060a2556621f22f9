package io.tieredcache.internal.l2;

import io.tieredcache.spi.Change;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Tells how far this node has followed the changes to {@link L2}, and lets it catch up. */
public interface ChangeFeed {

  /** Completes once this node has applied every change that was acknowledged before the call. */
  CompletableFuture<Void> sync();

  /** Like {@link #sync}, but tries Redis even if it is thought to be down or held back. */
  CompletableFuture<Void> probe();

  /** Completes once this node has applied every change that came before a reply. */
  CompletableFuture<Void> syncUpTo(Reply reply);

  /**
   * Completes once this node's changes so far would reach other sites even if it died now. It does
   * not fail, and gives up after a moment if the bus is slow or down.
   */
  CompletableFuture<Void> awaitHandOver();

  /** Returns the last moment at which this node is known to have missed no change. */
  long confirmedAt();

  /** Returns, by shard, the place up to which this node has applied all changes. */
  List<Place> places();

  /** Passes on the changes after the places, and tells whether all of them were still known. */
  CompletableFuture<Boolean> changesSince(List<Place> places, Consumer<Change> consumer);
}
