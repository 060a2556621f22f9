package io.tieredcache.internal.inspect;

import com.google.common.collect.Lists;
import io.tieredcache.KeyReport.PastChange;
import io.tieredcache.internal.l2.L2Reader;
import io.tieredcache.internal.l2.L2Reader.LogRange;
import io.tieredcache.internal.l2.L2Reader.Logged;
import io.tieredcache.spi.Change;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Searches the change logs, from their ends, for what concerns one key. */
final class HistorySearch {
  static final int ENTRIES_PER_PAGE = 1_000;
  private static final int CHANGES_PER_SHARD = 20;

  private final L2Reader reader;
  private final NodeDirectory nodes;
  private final String cache;
  private final String key;
  private final Set<String> tags;
  private final List<PastChange> found = new ArrayList<>();
  private long searched;

  record History(List<PastChange> changes, long searched) {}

  HistorySearch(L2Reader reader, NodeDirectory nodes, String cache, String key, Set<String> tags) {
    this.reader = reader;
    this.nodes = nodes;
    this.cache = cache;
    this.key = key;
    this.tags = tags;
  }

  History run() {
    Set<Integer> shards = new LinkedHashSet<>(List.of(reader.shardOf(key)));
    tags.forEach(tag -> shards.add(reader.shardOf(tag)));
    shards.forEach(this::search);
    return new History(List.copyOf(found), searched);
  }

  private void search(int shard) {
    LogRange range = reader.logRange(shard);
    if (range == null) {
      return;
    }
    int limit = found.size() + CHANGES_PER_SHARD;
    for (long last = range.latest(); last >= range.oldest(); last -= ENTRIES_PER_PAGE) {
      long first = Math.max(range.oldest(), last - ENTRIES_PER_PAGE + 1);
      for (Logged entry : Lists.reverse(reader.log(shard, first, last))) {
        searched++;
        for (Change change : Lists.reverse(entry.changes())) {
          if (concernsKey(shard, change)) {
            found.add(LoggedChange.of(shard, entry, change, nodes));
          }
          if (found.size() == limit) {
            return;
          }
        }
      }
    }
  }

  /** Every shard logs a clear, so only the key's own counts. */
  private boolean concernsKey(int shard, Change change) {
    if (change.cache().equals(cache)) {
      return change.key() == null ? shard == reader.shardOf(key) : key.equals(change.key());
    }
    return !tags.isEmpty()
        && change.cache().equals(Change.TAG_CACHE)
        && (change.key() == null || tags.contains(change.key()));
  }
}
