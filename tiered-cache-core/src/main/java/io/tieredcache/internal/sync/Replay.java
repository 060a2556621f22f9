package io.tieredcache.internal.sync;

import io.tieredcache.internal.l2.ShardState;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Bus.Cursor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One replay of the bus. All shards share one reader, so it starts at the earliest place that any
 * of them wants. Whether it was complete is decided for each shard by itself.
 */
final class Replay {
  /** Covers the skew between the clocks that stamp events, when there is no checkpoint yet. */
  private static final long LOOK_BACK_MARGIN_MILLIS = 5_000;

  /**
   * One shard's part.
   *
   * @param request 0 if the shard did not ask for this replay, and only must not miss events by it
   * @param checkpoint null if it has none, and wants all since its epoch began
   */
  private record Part(FollowedShard shard, int request, @Nullable Cursor checkpoint) {}

  private final List<Part> parts = new ArrayList<>();
  private long lookBackMillis;

  /** Whether delivery starts over only to find the place that the look back stands for. */
  private volatile boolean locating;

  private volatile @Nullable Cursor lookBackPlace;
  private volatile @Nullable Cursor start;

  /** Begins to serve the shards that asked for a replay, given the request of each, or 0. */
  Replay(List<FollowedShard> shards, int[] requests, long now) {
    for (FollowedShard shard : shards) {
      ShardState state = shard.follower().state();
      Cursor checkpoint = state == null ? null : Checkpoint.parse(state.checkpoint());
      parts.add(new Part(shard, requests[shard.index()], checkpoint));
      if (checkpoint == null) {
        // Back to the start of the shard's epoch or, if it was never reached, of this node.
        long age = state == null ? 0 : state.checkpointAgeMillis();
        lookBackMillis = Math.max(lookBackMillis, age + now - shard.poller().confirmedAt());
      }
    }
  }

  CompletableFuture<Bus.Replay> run(Bus.Channel channel) {
    Duration lookBack = Duration.ofMillis(lookBackMillis + LOOK_BACK_MARGIN_MILLIS);
    Cursor earliest =
        parts.stream()
            .map(Part::checkpoint)
            .filter(Objects::nonNull)
            .reduce(Checkpoint::earliest)
            .orElse(null);
    if (earliest == null || parts.stream().allMatch(part -> part.checkpoint != null)) {
      return channel.replay(earliest, lookBack);
    }
    // Only the bus can tell whether the look back reaches further than the checkpoints do.
    locating = true;
    return channel
        .replay(null, lookBack)
        .thenCompose(
            located -> {
              locating = false;
              Cursor place = Objects.requireNonNull(lookBackPlace);
              return channel.replay(Checkpoint.earliest(earliest, place), lookBack);
            });
  }

  /**
   * Takes the place at which delivery has started over, and tells whether it will go on from there.
   *
   * @param before the place up to which the node had read the bus without a gap, if any
   */
  boolean startedAt(Cursor place, @Nullable Cursor before) {
    if (locating) {
      lookBackPlace = place;
      return false;
    }
    start = place;
    boolean skipsEvents = before == null || !Checkpoint.isAtOrBefore(place, before);
    for (Part part : parts) {
      if (part.request != 0 && isCovered(part)) {
        part.shard.follower().replayStarted(part.request);
      } else if (part.request == 0 && skipsEvents && !isCovered(part)) {
        part.shard.follower().requestReplay();
      }
    }
    return true;
  }

  private @Nullable Cursor wantedBy(Part part) {
    return part.checkpoint != null ? part.checkpoint : lookBackPlace;
  }

  private boolean isCovered(Part part) {
    Cursor wanted = wantedBy(part);
    Cursor place = start;
    return place != null && (wanted == null || Checkpoint.isAtOrBefore(place, wanted));
  }

  /**
   * Tells the shards how it went.
   *
   * @param result null if the bus did not answer
   * @param reached the reader's place
   */
  void ended(Bus.@Nullable Replay result, @Nullable Cursor reached) {
    for (Part part : parts) {
      if (part.request != 0) {
        Bus.Replay outcome =
            result == null || reached == null ? null : outcomeFor(part, result, reached);
        part.shard.follower().replayEnded(part.request, outcome);
      }
    }
  }

  private Bus.Replay outcomeFor(Part part, Bus.Replay result, Cursor reached) {
    Cursor wanted = wantedBy(part);
    if (wanted == null || result == Bus.Replay.COMPLETE) {
      return result;
    }
    if (!wanted.stream().equals(reached.stream())) {
      return Bus.Replay.OTHER_STREAM;
    }
    // A checkpoint beyond the end means that the broker has lost the stream's tail.
    return isCovered(part) && Checkpoint.isAtOrBefore(wanted, reached)
        ? Bus.Replay.COMPLETE
        : Bus.Replay.TRIMMED;
  }

  void requestRounds() {
    parts.stream().filter(part -> part.request != 0).forEach(p -> p.shard.poller().requestRound());
  }
}
