package io.tieredcache.internal.local;

import io.tieredcache.spi.Change;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether this node has applied a change to a key since some moment, in constant space. Keys
 * share cells, so it may say yes wrongly, but never no.
 */
public final class RecentChanges {
  private static final int CELLS = 1 << 16;

  private final AtomicLong counter = new AtomicLong();
  private final AtomicLong everythingChangedAt = new AtomicLong();

  /** Made for the first mark, so that a node which takes none pays nothing. */
  private volatile @Nullable AtomicLongArray cells;

  /** When a node that takes marks last missed changes, on {@link System#nanoTime}. */
  private volatile @Nullable Long missedAt;

  /** Returns the present moment. */
  public long mark() {
    if (cells == null) {
      synchronized (this) {
        if (cells == null) {
          cells = new AtomicLongArray(CELLS);
        }
      }
    }
    return counter.get();
  }

  public void note(Change change) {
    AtomicLongArray table = cells;
    if (table != null) {
      table.accumulateAndGet(
          cellOf(change.cache(), change.key()), counter.incrementAndGet(), Math::max);
    }
  }

  public void noteEverything() {
    if (cells != null) {
      missedAt = System.nanoTime();
    }
    everythingChangedAt.accumulateAndGet(counter.incrementAndGet(), Math::max);
  }

  public boolean missedChangesWithin(Duration time) {
    Long at = missedAt;
    return at != null && Duration.ofNanos(System.nanoTime() - at).compareTo(time) < 0;
  }

  public boolean mayHaveChanged(String cache, String key, long mark) {
    AtomicLongArray table = cells;
    return table == null
        || everythingChangedAt.get() > mark
        || table.get(cellOf(cache, null)) > mark
        || table.get(cellOf(cache, key)) > mark;
  }

  /** Whole caches have the odd cells, where a busy key cannot pass for a clear. */
  private static int cellOf(String cache, @Nullable String key) {
    int hash = ((cache.hashCode() * 0x9e3779b9 + Objects.hashCode(key)) * 0x9e3779b9) >>> 16;
    return key == null ? hash | 1 : hash & ~1;
  }
}
