package io.tieredcache.benchmarks.chaos;

import io.tieredcache.CacheStats;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;

/** Notes in the history what a node's auditor has judged. The node's log has each alarm's key. */
final class AuditWatch {
  /** Far above the default, so that a short run gives a false alarm many chances. */
  static final int AUDITS_PER_SECOND = 200;

  private static final long PAUSE = 200 * Entry.MILLISECOND;

  private final History history;
  private final int node;
  private long lookedAt;
  private long consistent;
  private long stale;

  AuditWatch(History history, int node) {
    this.history = history;
    this.node = node;
  }

  void observe(TieredCacheManager manager) {
    long now = history.now();
    if (now - lookedAt < PAUSE) {
      return;
    }
    long newConsistent = -consistent;
    long newStale = -stale;
    for (TieredCache<?, ?> cache : manager.caches()) {
      CacheStats.Audits audits = cache.stats().redisAudits();
      newConsistent += audits.consistent();
      newStale += audits.stale();
    }
    note(Outcome.OK, newConsistent, now);
    note(Outcome.FAILED, newStale, now);
    consistent += newConsistent;
    stale += newStale;
    lookedAt = now;
  }

  private void note(Outcome outcome, long entries, long now) {
    if (entries > 0) {
      history.append(Kind.AUDIT, outcome, node, Entry.ALL, 0, (int) entries, lookedAt, now);
    }
  }

  /** No fault excuses an alarm: either it is false, or the cache was wrong. */
  static void check(Entry audit, Findings findings) {
    findings.checked.add(Promise.AUDIT, audit.detail());
    if (audit.outcome() != Outcome.OK) {
      findings.violation(Promise.AUDIT, "the auditor reported a stale entry", audit);
    }
  }
}
