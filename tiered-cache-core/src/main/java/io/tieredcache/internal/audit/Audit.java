package io.tieredcache.internal.audit;

import io.tieredcache.CacheStats.Count;
import io.tieredcache.KeyReport;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.cache.Node;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.internal.runtime.Text;
import io.tieredcache.internal.write.WritePath;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Compares a cache's samples with a source that should have the same values.
 *
 * <p>One difference proves nothing, since the change that explains it may be on its way. So the
 * entry is only a suspect, and gets a second look after a while. It is stale if it still differs
 * then, and still answers reads although the node has caught up with all changes.
 */
abstract class Audit<K, V> {
  /** A change may take 2 seconds to arrive, and its writer some time to make it after a commit. */
  static final long GRACE_MILLIS = 5_000;

  /** How an audit's results are named and counted. */
  record Source(String name, Count consistent, Count stale, Count unconfirmed) {}

  /**
   * A sample that differed.
   *
   * @param found what the source had instead
   */
  record Suspect<K, V>(Sample<K, V> sample, @Nullable V found, long dueAt) {}

  final Auditor auditor;
  final Node node;
  final LocalCache<K, V> cache;
  private final WritePath<K, V> writes;
  private final Source source;

  /** No sample is taken while a suspect is due, which bounds this. */
  private final Queue<Suspect<K, V>> suspects = new ArrayDeque<>();

  Audit(Auditor auditor, LocalCache<K, V> cache, WritePath<K, V> writes, Source source) {
    this.auditor = auditor;
    this.node = auditor.node;
    this.cache = cache;
    this.writes = writes;
    this.source = source;
  }

  /** Counts each sample as consistent or unconfirmed, or makes it a suspect. */
  abstract void look(List<Sample<K, V>> samples);

  /** Returns the report on the suspect's key if it is stale, and otherwise null. */
  abstract @Nullable KeyReport lookAgain(Suspect<K, V> suspect);

  final void countConsistent() {
    cache.stats.count(source.consistent());
  }

  final void countUnconfirmed() {
    cache.stats.count(source.unconfirmed());
  }

  final void suspect(Sample<K, V> sample, @Nullable V found) {
    if (suspects.stream().noneMatch(known -> known.sample().entry() == sample.entry())) {
      suspects.add(new Suspect<>(sample, found, node.now() + GRACE_MILLIS));
    }
  }

  /** Judges the first due suspect that no change has replaced. Returns false if there is none. */
  final boolean lookAgainIfDue() {
    while (!suspects.isEmpty() && suspects.element().dueAt() <= node.now()) {
      Suspect<K, V> suspect = suspects.remove();
      if (!isAnswering(suspect.sample()) || !auditor.hearsAllChanges()) {
        countUnconfirmed();
        continue;
      }
      KeyReport report = lookAgain(suspect);
      if (report == null) {
        countUnconfirmed();
      } else {
        repair(suspect.sample(), report);
      }
      return true;
    }
    return false;
  }

  /** Other nodes and Redis may hold the same value, so it is invalidated everywhere. */
  private void repair(Sample<K, V> stale, KeyReport report) {
    Auditor.log.warn(
        "Key {} of {} is stale: {} has had another value for at least {} s. Invalidating it.\n{}",
        Text.quote(stale.key().text()),
        cache,
        source.name(),
        GRACE_MILLIS / 1_000,
        report);
    try {
      Futures.await(writes.invalidate(List.of(stale.key().instance())));
    } finally {
      cache.stats.count(source.stale());
    }
  }

  /** Returns whether the sampled write still answers reads. */
  final boolean isAnswering(Sample<K, V> sample) {
    Entry<V> held = cache.l1.find(sample.key().instance());
    return held != null && held.version == sample.entry().version && node.trust().isHit(held);
  }

  /** Returns whether the node has now applied all changes that Redis had acknowledged. */
  final boolean catchUp() {
    return node.feed().sync().handle((synced, failure) -> failure == null).join();
  }

  final KeyReport inspect(Sample<K, V> sample) {
    return auditor.inspector.key(cache.name, sample.key().text());
  }

  final ValueComparison compare(@Nullable V one, @Nullable V other) {
    return ValueComparison.of(cache.values.codec(), one, other);
  }
}
