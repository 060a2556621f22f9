package io.tieredcache.benchmarks.guards;

import io.tieredcache.TieredCache;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.LongAdder;

/** Asynchronous reads, dealt to the nodes in turn, with a bounded number under way. */
final class Traffic {
  static final int MAX_UNDER_WAY = 2_000;

  private final List<TieredCache<Long, Long>> caches;
  private final Semaphore places = new Semaphore(MAX_UNDER_WAY);
  private final LongAdder failures = new LongAdder();
  private int reads;

  Traffic(List<TieredCache<Long, Long>> caches) {
    this.caches = caches;
  }

  void read(long key) {
    places.acquireUninterruptibly();
    caches
        .get(reads++ % caches.size())
        .async()
        .get(key)
        .whenComplete(
            (value, failure) -> {
              if (failure != null) {
                failures.increment();
              }
              places.release();
            });
  }

  /** Waits for all reads, and returns how many failed. */
  long awaitFailures() {
    places.acquireUninterruptibly(MAX_UNDER_WAY);
    places.release(MAX_UNDER_WAY);
    return failures.sum();
  }
}
