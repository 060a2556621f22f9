package io.tieredcache.internal.inspect;

import io.tieredcache.KeyReport.PastChange;
import io.tieredcache.StoreException;
import io.tieredcache.adapter.NamespaceAccess;
import io.tieredcache.internal.l2.L2Reader;
import io.tieredcache.internal.l2.L2Reader.LogRange;
import io.tieredcache.internal.l2.L2Reader.Logged;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Follows the change logs by reading them, which needs no channel and misses no large entry. */
public final class LogTail implements NamespaceAccess.Tail {
  /** A node of version 0.1 never has a name, so its changes must not cause a lookup each time. */
  private static final int POLLS_BETWEEN_LOOKUPS = 25;

  private final Supplier<L2Reader> readers;

  /** What was last found of each shard, and the number up to which it has been passed on. */
  private final @Nullable LogRange[] ranges;

  private final long[] positions;

  /** Null during an outage. */
  private @Nullable L2Reader reader;

  private NodeDirectory nodes;
  private int pollsUntilLookup;

  public LogTail(Supplier<L2Reader> readers, long backlog) {
    this.readers = readers;
    try (L2Reader first = readers.get()) {
      ranges = new LogRange[first.shards()];
      positions = new long[ranges.length];
      for (int shard = 0; shard < ranges.length; shard++) {
        LogRange range = first.logRange(shard);
        ranges[shard] = range;
        positions[shard] =
            range == null ? 0 : Math.max(range.oldest() - 1, range.latest() - backlog);
      }
      nodes = new NodeDirectory(first.registrations(), null);
    }
    reader = readers.get();
  }

  @Override
  public void poll(Consumer<PastChange> changes, Consumer<String> notices) {
    boolean wasDown = reader == null;
    pollsUntilLookup = Math.max(0, pollsUntilLookup - 1);
    try {
      L2Reader open = reader != null ? reader : readers.get();
      reader = open;
      for (int shard = 0; shard < ranges.length; shard++) {
        poll(open, shard, changes, notices);
      }
      if (wasDown) {
        notices.accept("Redis answers again.");
      }
    } catch (StoreException e) {
      close();
      if (!wasDown) {
        notices.accept("Redis cannot be read, and will be tried again: " + e.getMessage());
      }
    }
  }

  private void poll(
      L2Reader open, int shard, Consumer<PastChange> changes, Consumer<String> notices) {
    LogRange range = open.logRange(shard);
    if (range == null) {
      return;
    }
    LogRange before = ranges[shard];
    ranges[shard] = range;
    if (before != null && before.epoch() != range.epoch()) {
      notices.accept("Shard " + shard + " has lost all its records, and starts its log again.");
      positions[shard] = 0;
    } else if (before != null && before.term() != range.term()) {
      notices.accept("Shard " + shard + " has another server, so some changes may not be shown.");
      positions[shard] = Math.min(positions[shard], range.latest());
    }
    if (positions[shard] + 1 < range.oldest()) {
      notices.accept("Some changes left the log of shard " + shard + " before they were shown.");
      positions[shard] = range.oldest() - 1;
    }
    while (positions[shard] < range.latest()) {
      long last = Math.min(range.latest(), positions[shard] + HistorySearch.ENTRIES_PER_PAGE);
      for (Logged entry : open.log(shard, positions[shard] + 1, last)) {
        lookUp(entry.writer(), open);
        entry.changes().forEach(c -> changes.accept(LoggedChange.of(shard, entry, c, nodes)));
        positions[shard] = entry.number();
      }
      positions[shard] = last;
    }
  }

  private void lookUp(long writer, L2Reader open) {
    if (writer != 0 && !nodes.knows(writer) && pollsUntilLookup == 0) {
      nodes = new NodeDirectory(open.registrations(), null);
      pollsUntilLookup = nodes.knows(writer) ? 0 : POLLS_BETWEEN_LOOKUPS;
    }
  }

  @Override
  public void close() {
    if (reader != null) {
      reader.close();
      reader = null;
    }
  }
}
