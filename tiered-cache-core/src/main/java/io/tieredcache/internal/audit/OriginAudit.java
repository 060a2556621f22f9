package io.tieredcache.internal.audit;

import io.tieredcache.CacheStats.Count;
import io.tieredcache.KeyReport;
import io.tieredcache.Lookup;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.read.OriginProbe;
import io.tieredcache.internal.write.WritePath;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Compares L1 with what the loader returns, and so finds changes that nobody told the cache of. */
final class OriginAudit<K, V> extends Audit<K, V> {
  private static final Source ORIGIN =
      new Source(
          "the origin",
          Count.ORIGIN_AUDITS_CONSISTENT,
          Count.ORIGIN_AUDITS_STALE,
          Count.ORIGIN_AUDITS_UNCONFIRMED);

  private final OriginProbe<K, V> origin;

  OriginAudit(
      Auditor auditor, LocalCache<K, V> cache, WritePath<K, V> writes, OriginProbe<K, V> origin) {
    super(auditor, cache, writes, ORIGIN);
    this.origin = origin;
  }

  @Override
  void look(List<Sample<K, V>> samples) {
    for (Sample<K, V> sample : samples) {
      Lookup<V> loaded = origin.load(sample.key());
      if (loaded == null) {
        countUnconfirmed();
        return; // An origin that is busy or failing is spared the rest.
      }
      switch (compare(cache.values.valueOf(sample.entry()), loaded.value())) {
        case SAME -> countConsistent();
        case DIFFERENT -> suspect(sample, loaded.value());
        case UNKNOWN -> countUnconfirmed();
      }
    }
  }

  /** Both loads must agree. A value that holds the time of its load would otherwise be stale. */
  @Override
  @Nullable KeyReport lookAgain(Suspect<K, V> suspect) {
    Sample<K, V> sample = suspect.sample();
    Lookup<V> loaded = origin.load(sample.key());
    boolean steady =
        loaded != null && compare(suspect.found(), loaded.value()) == ValueComparison.SAME;
    return steady && catchUp() && isAnswering(sample) ? inspect(sample) : null;
  }
}
