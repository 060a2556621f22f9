package io.tieredcache.internal.audit;

import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.HitSampler;
import io.tieredcache.internal.read.OriginProbe;
import io.tieredcache.internal.write.WritePath;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Samples one cache's hits, and hands them to its audits. */
public final class CacheAuditor<K, V> {
  private final Auditor auditor;
  private final LocalCache<K, V> cache;
  private final HitSampler<K, V> sampler;
  private final Audit<K, V> ofRedis;
  private final @Nullable Audit<K, V> ofOrigin;
  private final int originBudget;

  /**
   * Joins the node's rounds, if there is anything to audit against.
   *
   * @param origin null if the origin is not to be asked
   */
  public CacheAuditor(
      Auditor auditor,
      LocalCache<K, V> cache,
      WritePath<K, V> writes,
      @Nullable OriginProbe<K, V> origin,
      int originAuditsPerSecond) {
    this.auditor = auditor;
    this.cache = cache;
    this.sampler = new HitSampler<>(cache.l1);
    this.ofRedis = new RedisAudit<>(auditor, cache, writes);
    this.ofOrigin = origin == null ? null : new OriginAudit<>(auditor, cache, writes, origin);
    this.originBudget = originAuditsPerSecond;
    if (auditor.redisBudget > 0 || origin != null) {
      auditor.add(this);
    }
  }

  /** Returns how much of the node's budget for Redis it has used. */
  int takeTurn(int redisBudget) {
    try {
      // A second look may read the whole change log, so it is all that an audit does in its turn.
      boolean lookedAgain = redisBudget > 0 && ofRedis.lookAgainIfDue();
      int forRedis = lookedAgain ? 0 : redisBudget;
      int forOrigin = ofOrigin == null || ofOrigin.lookAgainIfDue() ? 0 : originBudget;
      List<Sample<K, V>> samples = sample(Math.max(forRedis, forOrigin));
      if (forRedis > 0 && !samples.isEmpty()) {
        ofRedis.look(samples.subList(0, Math.min(forRedis, samples.size())));
      }
      if (ofOrigin != null) {
        ofOrigin.look(samples.subList(0, Math.min(forOrigin, samples.size())));
      }
      return lookedAgain ? redisBudget : Math.min(forRedis, samples.size());
    } catch (RuntimeException e) {
      // It may come from a codec or a key, whose message may quote a value.
      Auditor.log.debug("An audit of {} failed with {}", cache, e.getClass().getName());
      return 0;
    }
  }

  /** A backup or an entry that is due for a refresh is allowed to be old, so it is left out. */
  private List<Sample<K, V>> sample(int wanted) {
    List<Sample<K, V>> samples = new ArrayList<>();
    for (K key : sampler.next(wanted)) {
      Entry<V> entry = cache.l1.find(key);
      if (entry != null && auditor.node.trust().isHit(entry)) {
        samples.add(new Sample<>(cache.keys.of(key), entry));
      }
    }
    return samples;
  }

  public void close() {
    auditor.remove(this);
  }
}
