package io.tieredcache.benchmarks.chaos;

import static io.tieredcache.benchmarks.chaos.Entry.ALL;

import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import io.tieredcache.spi.Bus;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Notes what Kafka took from a node and gave to it, which decides whether it "survives to tell". It
 * also stamps events with the node's skewed wall clock.
 */
final class WatchedBus implements Bus {
  private static final long PROBE_INTERVAL = Entry.SECOND / 2;

  /** An adapter may put the key's type around its number. */
  private static final Pattern NUMBER = Pattern.compile("\\D*(\\d{1,4})\\D*");

  private final Bus bus;
  private final History history;
  private final int node;
  private final SkewedClock clock;
  private final Map<Integer, Long> lastDetours = new ConcurrentHashMap<>();
  private volatile @Nullable Channel opened;
  private volatile long nextProbe;

  WatchedBus(Bus bus, History history, int node, SkewedClock clock) {
    this.bus = bus;
    this.history = history;
    this.node = node;
    this.clock = clock;
  }

  boolean detouredSince(int key, long time) {
    return lastDetours.getOrDefault(key, -1L) >= time;
  }

  /** Finds out, now and then, up to when the node has heard everything. */
  void probe() {
    Channel channel = opened;
    long start = history.now();
    if (channel != null && start >= nextProbe) {
      nextProbe = Entry.NEVER;
      channel
          .catchUp()
          .whenComplete(
              (ignored, failure) -> {
                history.note(Kind.HEARD, outcomeOf(failure), node, start);
                nextProbe = start + PROBE_INTERVAL;
              });
    }
  }

  private static Outcome outcomeOf(@Nullable Throwable failure) {
    return failure == null ? Outcome.OK : Outcome.FAILED;
  }

  @Override
  public Channel open(String namespace, Subscriber subscriber) {
    Channel channel = bus.open(namespace, subscriber);
    opened = channel;
    return new Channel() {
      @Override
      public CompletableFuture<Void> publish(Event event) {
        List<Integer> keys = event.changes().stream().flatMap(WatchedBus::keysOf).toList();
        if (event.term() == 0) {
          keys.forEach(key -> lastDetours.merge(key, history.now(), Math::max));
        }
        List<Integer> ids =
            keys.stream()
                .map(key -> history.begin(Kind.PUBLISH, node, key, 0, Entry.NONE))
                .toList();
        long sentAt = event.sentAtMillis() + clock.wallOffsetMillis();
        return channel
            .publish(
                new Event(event.shard(), event.term(), event.number(), sentAt, event.changes()))
            .whenComplete(
                (ignored, failure) -> ids.forEach(id -> history.end(id, outcomeOf(failure))));
      }

      @Override
      public CompletableFuture<Replay> replay(@Nullable Cursor from, Duration lookBack) {
        return channel.replay(from, lookBack);
      }

      @Override
      public CompletableFuture<Void> catchUp() {
        return channel.catchUp();
      }

      @Override
      public void close() {
        channel.close();
      }
    };
  }

  /** Returns the workload's keys that the change names. */
  private static Stream<Integer> keysOf(Change change) {
    String key = change.key();
    if (key == null) {
      return change.cache().equals(KeyRange.ROWS.cacheName) ? Stream.of(ALL) : Stream.empty();
    }
    Tag tag = Tag.named(key);
    if (tag != null) {
      return tag.keys().stream();
    }
    Matcher number = NUMBER.matcher(key);
    return number.matches() ? Stream.of(Integer.parseInt(number.group(1))) : Stream.empty();
  }
}
