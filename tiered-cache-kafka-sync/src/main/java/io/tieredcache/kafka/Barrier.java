package io.tieredcache.kafka;

import io.tieredcache.spi.Bus.Cursor;
import io.tieredcache.spi.Bus.Replay;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A call of {@code replay} or {@code catchUp} that is under way. The {@link TopicWatcher} gives it
 * a route, the {@link EventReader} travels that, and it times out if neither makes progress.
 */
final class Barrier {

  /** Where a replay was asked to start: at the cursor, or failing that at the time. */
  record Origin(@Nullable Cursor cursor, long epochMillis) {}

  /**
   * The offsets between which to read, by partition, as the broker gave them after the call.
   *
   * @param starts empty if delivery just goes on
   */
  record Route(Layout layout, List<Long> starts, List<Long> ends, Replay outcome) {}

  final CompletableFuture<Replay> done = new CompletableFuture<>();
  final @Nullable Origin origin;

  private volatile @Nullable Route route;
  private volatile long progressAt = System.nanoTime();
  private long lastDistance;

  Barrier(@Nullable Origin origin) {
    this.origin = origin;
  }

  boolean isReplay() {
    return origin != null;
  }

  @Nullable Route route() {
    return route;
  }

  void setRoute(@Nullable Route route) {
    this.route = route;
    progressAt = System.nanoTime();
  }

  long progressAt() {
    return progressAt;
  }

  /** Completes if the reader's place is at the end of the route. */
  void advanceTo(Cursor place) {
    Route current = route;
    if (current == null
        || !current.layout().stream().equals(place.stream())
        || current.ends().size() > place.offsets().size()) {
      return;
    }
    long distance = 0;
    for (int i = 0; i < current.ends().size(); i++) {
      distance += Math.max(0, current.ends().get(i) - place.offsets().get(i));
    }
    if (distance == 0) {
      done.complete(current.outcome());
    } else if (distance != lastDistance) {
      lastDistance = distance;
      progressAt = System.nanoTime();
    }
  }
}
