package io.tieredcache.internal.bloom;

import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnels;
import io.tieredcache.BloomGuard;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Tokens;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sizes new filters and fills them from the origin, one at a time. */
final class Seeder<K> {
  /** Room for new keys, so that the first filter does not start out full. */
  private static final double HEADROOM = 1.25;

  private final BloomGuard<K> settings;
  private final Function<K, String> encoder;
  private final Clock clock;
  private volatile @Nullable Future<?> scan;

  Seeder(BloomGuard<K> settings, Function<K, String> encoder, Clock clock) {
    this.settings = settings;
    this.encoder = encoder;
    this.clock = clock;
  }

  boolean isFull(KeyFilter filter) {
    return filter.bits.expectedFpp() > settings.falsePositiveRate();
  }

  /**
   * Returns an empty filter with twice the room that its predecessor, if any, turned out to need.
   */
  KeyFilter successorOf(@Nullable KeyFilter last) {
    long needed = last == null ? 0 : Math.max(last.seeds, isFull(last) ? last.capacity : 0);
    long capacity = Math.max((long) (settings.expectedKeys() * HEADROOM), 2 * needed);
    return new KeyFilter(
        Tokens.next(),
        clock.now(),
        capacity,
        BloomFilter.create(Funnels.unencodedCharsFunnel(), capacity, settings.falsePositiveRate()));
  }

  /** Adds all seeds on this thread, unless the filter becomes void first. */
  void fill(KeyFilter filter) throws ExecutionException, InterruptedException {
    FutureTask<Long> task = new FutureTask<>(() -> addSeeds(filter));
    scan = task;
    task.run();
    try {
      filter.seeds = task.get();
    } catch (CancellationException e) {
      Thread.interrupted(); // That was meant for the scan alone.
      throw new ExecutionException("the scan was given up", e);
    }
  }

  private long addSeeds(KeyFilter filter) throws Exception {
    LongAdder seeds = new LongAdder();
    try (Stream<? extends K> keys = settings.seeds().call()) {
      boolean unused =
          keys.anyMatch(
              key -> {
                filter.bits.put(encoder.apply(key));
                seeds.increment();
                return filter.isVoid;
              });
    }
    return seeds.sum();
  }

  /** Interrupts the scan that is under way, if any. */
  void interrupt() {
    Future<?> current = scan;
    if (current != null) {
      current.cancel(true);
    }
  }
}
