package io.tieredcache.kafka;

import io.tieredcache.spi.Bus.Cursor;
import io.tieredcache.spi.Bus.Replay;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A call of {@code replay} or {@code catchUp} that is under way. The {@link TopicWatcher} finds the
 * offsets that it spans, and the {@link EventReader} reads up to their end. It times out if neither
 * makes progress.
 */
final class Barrier {

  /** Where a replay was asked to start: at the cursor, or failing that at the time. */
  record Start(@Nullable Cursor cursor, long epochMillis) {}

  /**
   * The offsets between which to read, by partition, as the broker gave them after the call.
   *
   * @param starts empty if delivery just goes on
   */
  record Span(Layout layout, List<Long> starts, List<Long> ends, Replay outcome) {}

  final CompletableFuture<Replay> done = new CompletableFuture<>();
  final @Nullable Start start;

  private volatile @Nullable Span span;
  private volatile long progressAt = System.nanoTime();
  private long lastDistance;

  Barrier(@Nullable Start start) {
    this.start = start;
  }

  boolean isReplay() {
    return start != null;
  }

  @Nullable Span span() {
    return span;
  }

  void setSpan(@Nullable Span span) {
    this.span = span;
    progressAt = System.nanoTime();
  }

  long progressAt() {
    return progressAt;
  }

  /** Completes if the reader's place is at the end of the span. */
  void advanceTo(Cursor place) {
    Span current = span;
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
