package io.tieredcache.internal.l1;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;

/**
 * An exact counter for the hit path, where a {@link LongAdder}'s atomic instruction would cost as
 * much as the lookup. The first thread to reach a cell owns it, and so can count with plain stores.
 * Threads that find theirs taken use an adder after all.
 */
public final class HitCounter {
  private static final int CELLS = 64;

  /** A cell is its owner's id and a count, padded to two cache lines, as it may straddle one. */
  private static final int CELL_LONGS = 16;

  private final AtomicLongArray cells = new AtomicLongArray((CELLS + 1) * CELL_LONGS);
  private final LongAdder shared = new LongAdder();

  /** Counts one, and returns well-mixed high bits by which the caller can take a sample. */
  public long increment() {
    long thread = Thread.currentThread().getId();
    int cell = (((int) thread & (CELLS - 1)) + 1) * CELL_LONGS;
    if (cells.getPlain(cell) != thread) {
      return claimOrShare(cell, thread);
    }
    long count = cells.getPlain(cell + 1) + 1;
    cells.setOpaque(cell + 1, count);
    return count * 0x9e3779b97f4a7c15L;
  }

  private long claimOrShare(int cell, long thread) {
    if (cells.getPlain(cell) == 0) {
      cells.compareAndSet(cell, 0, thread);
    }
    shared.increment();
    return ThreadLocalRandom.current().nextLong();
  }

  public long sum() {
    long sum = shared.sum();
    for (int cell = CELL_LONGS; cell < cells.length(); cell += CELL_LONGS) {
      sum += cells.get(cell + 1);
    }
    return sum;
  }
}
