package io.tieredcache.internal.read;

import io.tieredcache.CacheStats.Count;
import io.tieredcache.Lookup;
import io.tieredcache.internal.cache.StatsCounter;
import io.tieredcache.internal.l2.ChangeFeed;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/**
 * Ends the reads of keys that the Bloom guard does not know, before they reach L2 or the origin.
 */
public final class BloomScreen {
  private final Predicate<String> isUnknown;
  private final ChangeFeed feed;
  private final StatsCounter stats;

  public BloomScreen(Predicate<String> isUnknown, ChangeFeed feed, StatsCounter stats) {
    this.isUnknown = isUnknown;
    this.feed = feed;
    this.stats = stats;
  }

  <K, V> boolean suspectsAny(List<PendingRead<K, V>> reads) {
    for (PendingRead<K, V> read : reads) {
      if (isUnknown.test(read.key.text())) {
        return true;
      }
    }
    return false;
  }

  /**
   * Yields the reads that may go on, and may complete on an I/O thread. Another node may just have
   * announced a key, so none is rejected unless this node has caught up with all changes.
   */
  <K, V> CompletableFuture<List<PendingRead<K, V>>> rejectUnknown(List<PendingRead<K, V>> reads) {
    return feed.sync().handle((synced, failure) -> failure == null ? reject(reads) : reads);
  }

  private <K, V> List<PendingRead<K, V>> reject(List<PendingRead<K, V>> reads) {
    List<PendingRead<K, V>> passed = new ArrayList<>();
    for (PendingRead<K, V> read : reads) {
      if (isUnknown.test(read.key.text())) {
        stats.count(Count.BLOOM_REJECTIONS);
        read.complete(ReadResult.of(null, Lookup.Source.GUARD));
      } else {
        passed.add(read);
      }
    }
    return passed;
  }
}
