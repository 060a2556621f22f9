package io.tieredcache.internal.sync;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tieredcache.internal.l2.ChangeLog;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.l2.Place;
import io.tieredcache.internal.l2.ShardState;
import io.tieredcache.spi.Change;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Passes a stretch of one shard's log to a consumer, without applying it. */
record LogReader(int shard, ChangeLog log, Executor background, Consumer<Change> consumer) {

  /**
   * Passes on the changes after a place, and tells whether all of them were still known.
   *
   * @param end where to stop, or null for where the log ends now
   */
  CompletableFuture<Boolean> read(Place after, @Nullable Place end) {
    return log.poll(shard, after)
        .thenComposeAsync(
            state -> take(state, end != null ? end : new Place(state.term(), state.latest())),
            background);
  }

  private CompletableFuture<Boolean> take(ShardState state, Place end) {
    state.entries().forEach(entry -> entry.changes().forEach(consumer));
    if (state.logStart() < 0 || state.term() != end.term() || hidesSignals(state)) {
      return completedFuture(false);
    }
    long reached = state.logStart() + state.entries().size();
    return reached >= end.number() || state.entries().isEmpty()
        ? completedFuture(reached >= end.number())
        : read(new Place(state.term(), reached), end);
  }

  /** A summary reads as a clear. That is safe for any cache but the one for the nodes' signals. */
  private static boolean hidesSignals(ShardState state) {
    return state.entries().stream()
        .filter(ShardState.LogEntry::isSummary)
        .flatMap(entry -> entry.changes().stream())
        .anyMatch(change -> change.cache().equals(L2.INTERNAL_CACHE));
  }
}
