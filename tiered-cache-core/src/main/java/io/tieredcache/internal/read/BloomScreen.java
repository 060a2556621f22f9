package io.tieredcache.internal.read;

import com.google.common.collect.Iterables;
import io.tieredcache.CacheStats.Count;
import io.tieredcache.Lookup.Source;
import io.tieredcache.internal.cache.LocalCache;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Answers the reads of keys that the Bloom guard rules out.
 *
 * @param isUnknown tells the key texts that the guard does not know
 */
record BloomScreen<K, V>(LocalCache<K, V> cache, Predicate<String> isUnknown) {
  boolean rulesOutAny(List<PendingRead<K, V>> reads) {
    return Iterables.any(reads, this::isRuledOut);
  }

  /** Returns the reads that are left. */
  List<PendingRead<K, V>> reject(List<PendingRead<K, V>> reads) {
    List<PendingRead<K, V>> passed = new ArrayList<>();
    for (PendingRead<K, V> read : reads) {
      if (isRuledOut(read)) {
        cache.stats.count(Count.BLOOM_REJECTIONS);
        read.complete(ReadResult.of(null, Source.GUARD));
      } else {
        passed.add(read);
      }
    }
    return passed;
  }

  /** The guard hears of a transaction's changes only when it commits. */
  private boolean isRuledOut(PendingRead<K, V> read) {
    return isUnknown.test(read.key.text())
        && (read.overlay == null || !read.overlay.hasChanged(read.key.instance()));
  }
}
