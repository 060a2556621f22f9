package io.tieredcache.internal.l1;

import com.google.common.collect.MapMaker;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.LockAccess;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.spi.Change;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether this node has applied a change to a key since some moment, in constant space. It
 * may say yes wrongly, but never no.
 *
 * <p>Keys share cells. A cell has its last change, with a fingerprint of that key, and the moment
 * of the last change that gave way to another key's. So a wrong yes takes two other keys in the
 * cell.
 */
public final class RecentChanges {
  private static final int CELL_BITS = 15;
  private static final int PRINT_BITS = 15;
  private static final long PRINT_MASK = (1 << PRINT_BITS) - 1;

  public final KnownLocks locks;

  private final Clock clock;
  private final AtomicLong counter = new AtomicLong();
  private final AtomicLong everythingChangedAt = new AtomicLong();

  /** The first fence creates the table, so that a node which takes none pays nothing. */
  private volatile @Nullable AtomicLongArray cells;

  /** When a node that takes fences last missed changes. */
  private volatile @Nullable Long missedAt;

  /** The watches by cache and key. They are weak, since a transaction may be abandoned. */
  private final Map<List<String>, Watch> watches =
      new MapMaker().concurrencyLevel(1).weakValues().makeMap();

  private final RecentTagChanges tagChanges = new RecentTagChanges(counter);
  private final TagWatches tagWatches = new TagWatches();

  public RecentChanges(Clock clock) {
    this.clock = clock;
    this.locks = new KnownLocks(clock, counter);
  }

  /** Returns the present moment. */
  public Fence fence() {
    if (cells == null) {
      synchronized (this) {
        if (cells == null) {
          cells = new AtomicLongArray(2 << CELL_BITS);
        }
      }
    }
    return new Fence(counter.get());
  }

  public void note(Change change) {
    locks.note(change);
    AtomicLongArray table = cells;
    if (table == null) {
      return;
    }
    // The first call reaches a watch that is ending, and the second one that has begun meanwhile.
    tellWatches(change);
    record(table, change);
    tellWatches(change);
    if (change.cache().equals(Change.TAG_CACHE)) {
      tagWatches.end(change.key());
    }
  }

  /**
   * Returns an entry's tags, which are current until one of them changes after the fence.
   *
   * @param given how many of the first tags a call gave
   */
  public EntryTags watchTags(List<String> names, int given, Fence fence) {
    // A change is recorded before it ends a watch, so one that the fence misses finds the watch.
    EntryTags tags = new EntryTags(tagWatches, names, given);
    for (String name : names) {
      if (mayHaveChanged(Change.TAG_CACHE, name, fence)) {
        tags.end();
      }
    }
    return tags;
  }

  private void record(AtomicLongArray table, Change change) {
    if (change.key() != null && change.cache().equals(Change.TAG_CACHE)) {
      tagChanges.record(change.key());
      return;
    }
    int hash = hashOf(change.cache(), change.key());
    int cell = cellOf(hash, change.key());
    long noted = counter.incrementAndGet() << PRINT_BITS | (hash & PRINT_MASK);
    long last;
    do {
      last = table.get(cell);
      if (((last ^ noted) & PRINT_MASK) != 0) {
        table.accumulateAndGet(cell + 1, Math.min(last, noted) >>> PRINT_BITS, Math::max);
      }
    } while (last < noted && !table.compareAndSet(cell, last, noted));
  }

  private void tellWatches(Change change) {
    if (watches.isEmpty()) {
      return;
    }
    String key = change.key();
    if (key == null) {
      watches.values().forEach(watch -> watch.see(change));
    } else {
      Watch watch = watches.get(List.of(change.cache(), key));
      if (watch != null) {
        watch.see(change);
      }
    }
  }

  public void noteEverything() {
    if (cells != null) {
      missedAt = clock.now();
    }
    watches.values().forEach(watch -> watch.contested = true);
    everythingChangedAt.accumulateAndGet(counter.incrementAndGet(), Math::max);
    tagWatches.end(null);
    watches.values().forEach(watch -> watch.contested = true);
  }

  /** Starts to look out for changes since the fence, other than the owner's lock and unlock. */
  public LockAccess.Watch watch(String cache, String key, Fence fence, long owner) {
    Watch watch = new Watch(List.of(cache, key), owner);
    Watch rival = watches.put(watch.name, watch);
    if (rival != null) {
      rival.contested = true;
    }
    if (mayHaveChanged(cache, key, fence)) {
      watch.contested = true;
    }
    return watch;
  }

  private final class Watch implements LockAccess.Watch {
    final List<String> name;
    final long owner;
    volatile boolean contested;

    Watch(List<String> name, long owner) {
      this.name = name;
      this.owner = owner;
    }

    void see(Change change) {
      if (change.owner() != owner && change.cache().equals(name.get(0))) {
        contested = true;
      }
    }

    @Override
    public Fence end() {
      Fence now = fence();
      return watches.remove(name, this) && !contested ? now : Fence.NONE;
    }
  }

  public boolean missedChangesWithin(Duration time) {
    Long at = missedAt;
    return at != null && clock.now() - at < Millis.of(time);
  }

  /** Returns whether any tag may have changed between two fences. */
  public boolean anyTagMayHaveChanged(Fence after, Fence upTo) {
    long mark = after.position();
    AtomicLongArray table = cells;
    return table == null
        || ((after.isNone() || upTo.isAfter(after))
            && (everythingChangedAt.get() > mark
                || mayHaveChanged(table, Change.TAG_CACHE, null, mark)
                || tagChanges.anyChangedAfter(mark)));
  }

  public boolean mayHaveChanged(String cache, String key, Fence fence) {
    long mark = fence.position();
    AtomicLongArray table = cells;
    return table == null
        || everythingChangedAt.get() > mark
        || mayHaveChanged(table, cache, null, mark)
        || (cache.equals(Change.TAG_CACHE)
            ? tagChanges.mayHaveChanged(key, mark)
            : mayHaveChanged(table, cache, key, mark));
  }

  private static boolean mayHaveChanged(
      AtomicLongArray table, String cache, @Nullable String key, long mark) {
    int hash = hashOf(cache, key);
    int cell = cellOf(hash, key);
    // Read first, since a change leaves this half only after it is in the other.
    long last = table.get(cell);
    return (last >>> PRINT_BITS > mark && ((last ^ hash) & PRINT_MASK) == 0)
        || table.get(cell + 1) > mark;
  }

  private static int hashOf(String cache, @Nullable String key) {
    return (cache.hashCode() * 0x9e3779b9 + Objects.hashCode(key)) * 0x9e3779b9;
  }

  /** Whole caches have the odd cells, where busy keys cannot pass for a clear. */
  private static int cellOf(int hash, @Nullable String key) {
    int cell = hash >>> (Integer.SIZE - CELL_BITS);
    return 2 * (key == null ? cell | 1 : cell & ~1);
  }
}
