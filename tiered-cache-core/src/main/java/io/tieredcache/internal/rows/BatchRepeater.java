package io.tieredcache.internal.rows;

import io.tieredcache.internal.runtime.Clock;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Applies batches a second time, after a delay. That removes what was loaded meanwhile from a
 * database replica that had not caught up yet.
 */
final class BatchRepeater {
  private static final int MAX_WAITING_KEYS = 500_000;

  private final Clock clock;
  private final long delayMillis;

  private final AtomicInteger waiting = new AtomicInteger();

  BatchRepeater(Clock clock, long delayMillis) {
    this.clock = clock;
    this.delayMillis = delayMillis;
  }

  void repeatLater(InvalidationBatch applied) {
    if (delayMillis == 0 || applied.size() == 0) {
      return;
    }
    InvalidationBatch batch = waiting.get() > MAX_WAITING_KEYS ? applied.asClears() : applied;
    int size = batch.size();
    waiting.addAndGet(size);
    clock.after(
        delayMillis,
        () -> {
          waiting.addAndGet(-size);
          batch.apply();
        });
  }
}
