package io.tieredcache.internal.sync;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.ShardState;
import io.tieredcache.internal.l2.SharedTier;
import io.tieredcache.internal.l2.Store;
import io.tieredcache.spi.Change;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads a stretch of one shard's log, up to where that ended when the reading began. */
final class LogReader {
  private final int shard;
  private final Store store;
  private final Executor background;
  private final Consumer<Change> consumer;
  private @Nullable Place end;

  LogReader(int shard, Store store, Executor background, Consumer<Change> consumer) {
    this.shard = shard;
    this.store = store;
    this.background = background;
    this.consumer = consumer;
  }

  /** Passes on the changes after a place, and tells whether all of them were still known. */
  CompletableFuture<Boolean> read(Place after) {
    return store.poll(shard, after).thenComposeAsync(this::take, background);
  }

  private CompletableFuture<Boolean> take(ShardState state) {
    if (end == null) {
      end = new Place(state.term(), state.latest());
    }
    state.entries().forEach(entry -> entry.changes().forEach(consumer));
    if (state.logStart() < 0 || state.term() != end.term() || hidesSignals(state)) {
      return completedFuture(false);
    }
    long reached = state.logStart() + state.entries().size();
    return reached >= end.number() || state.entries().isEmpty()
        ? completedFuture(reached >= end.number())
        : read(new Place(state.term(), reached));
  }

  /** The summary of any other cache reads as a clear, which is safe to act on. */
  private static boolean hidesSignals(ShardState state) {
    return state.entries().stream()
        .filter(ShardState.LogEntry::isSummary)
        .flatMap(entry -> entry.changes().stream())
        .anyMatch(change -> change.cache().equals(SharedTier.INTERNAL_CACHE));
  }
}
