package io.tieredcache.internal.audit;

import static java.util.Objects.requireNonNull;

import io.tieredcache.CacheStats.Count;
import io.tieredcache.KeyReport;
import io.tieredcache.KeyReport.Scope;
import io.tieredcache.internal.cache.LocalCache;
import io.tieredcache.internal.cache.ValueMapper.Decoded;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.internal.write.WritePath;
import io.tieredcache.spi.Change;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Compares L1 with the records in Redis, and so finds what the cache itself has got wrong.
 *
 * <p>Redis may lose a record at any time, and another node may then fill the key with a newer
 * value. Neither is a change, so neither makes an entry stale. Such an entry only expires, so that
 * the node follows Redis. That is also what a record deleted by hand comes to. But an entry without
 * a record may be the last copy, which an outage needs, so it expires only into a lasting backup.
 */
final class RedisAudit<K, V> extends Audit<K, V> {
  private static final Source REDIS =
      new Source(
          "Redis",
          Count.REDIS_AUDITS_CONSISTENT,
          Count.REDIS_AUDITS_STALE,
          Count.REDIS_AUDITS_UNCONFIRMED);

  /** A search reads the whole change log, and an evicting Redis may give cause for one a second. */
  private static final long SEARCH_PAUSE_MILLIS = 60_000;

  /** For a suspect that is due before this, a later record counts as a fill without a search. */
  private long nextSearchAt;

  RedisAudit(Auditor auditor, LocalCache<K, V> cache, WritePath<K, V> writes) {
    super(auditor, cache, writes, REDIS);
  }

  @Override
  void look(List<Sample<K, V>> samples) {
    long sentAt = node.now();
    List<Reply> replies = node.l2().execute(samples.stream().map(this::get).toList()).join();
    List<Sample<K, V>> lost = new ArrayList<>();
    for (int i = 0; i < samples.size(); i++) {
      Sample<K, V> sample = samples.get(i);
      Reply reply = replies.get(i);
      if (!reply.isDone()) {
        countUnconfirmed();
        continue;
      }
      ValueComparison result = compare(sample, reply, sentAt);
      if (result == ValueComparison.SAME) {
        countConsistent();
      } else if (!StoredRecord.wasStored(sample.entry().version)) {
        countUnconfirmed(); // Redis was full or away, and loading again may change nothing.
      } else if (result == ValueComparison.DIFFERENT) {
        suspect(sample, null);
      } else {
        lost.add(sample);
      }
    }
    expire(lost.stream().filter(this::wouldStayAsBackup).toList());
    lost.forEach(sample -> countUnconfirmed());
  }

  private boolean wouldStayAsBackup(Sample<K, V> sample) {
    return sample.entry().hasValue() && cache.expiry.keptFor() == Millis.FOREVER;
  }

  @Override
  @Nullable KeyReport lookAgain(Suspect<K, V> suspect) {
    Sample<K, V> sample = suspect.sample();
    long sentAt = node.now();
    Reply reply = node.l2().execute(get(sample)).join();
    if (compare(sample, reply, sentAt) != ValueComparison.DIFFERENT
        || !catchUp()
        || !isAnswering(sample)) {
      return null;
    }
    boolean mayBeFill = isLater(reply, sentAt, sample.entry());
    if (!mayBeFill || suspect.dueAt() >= nextSearchAt) {
      KeyReport report = inspect(sample);
      if (!mayBeFill || hasChangedSince(sample.entry(), reply, report)) {
        return report;
      }
      nextSearchAt = node.now() + SEARCH_PAUSE_MILLIS;
    }
    expire(List.of(sample));
    return null;
  }

  private Command get(Sample<K, V> sample) {
    return new Command.Get(cache.name, sample.key().text());
  }

  /** Equal checksums settle nearly every sample, and then nothing is decoded. */
  private ValueComparison compare(Sample<K, V> sample, Reply reply, long sentAt) {
    StoredRecord record = reply.record();
    if (record != null && record.hasBodyOf(sample.entry().version)) {
      return ValueComparison.SAME;
    }
    Decoded<V> found = cache.values.read(sample.key(), reply, sentAt);
    return found == null || found.entry().deadline <= sentAt
        ? ValueComparison.UNKNOWN
        : compare(cache.values.valueOf(sample.entry()), found.value());
  }

  private boolean isLater(Reply reply, long sentAt, Entry<V> entry) {
    StoredRecord record = requireNonNull(reply.record());
    return record.writtenAt() + (sentAt - reply.storeTime()) >= entry.writtenAt;
  }

  /** A fill is no excuse for an entry that a change should have removed. */
  private boolean hasChangedSince(Entry<V> entry, Reply reply, KeyReport report) {
    long known = auditor.timeline.latestChangeBy(entry.writtenAt, reply.moment());
    return report.history().stream()
        .filter(change -> change.scope() == Scope.KEY || change.scope() == Scope.CACHE)
        .anyMatch(change -> change.number() > known && change.kind() != Change.Kind.EXPIRE);
  }

  /**
   * Ends the entries' freshness on this node, and keeps them as backups. The slots keep out one
   * that a change replaces meanwhile, and catching up ends any refill that had begun before.
   */
  private void expire(List<Sample<K, V>> samples) {
    List<LocalTier<K, V>.Slot> slots = new ArrayList<>();
    try {
      samples.forEach(sample -> slots.add(cache.l1.reserve(sample.key().instance())));
      if (samples.isEmpty() || !catchUp()) {
        return;
      }
      for (int i = 0; i < samples.size(); i++) {
        Sample<K, V> sample = samples.get(i);
        if (isAnswering(sample)) {
          cache.trace.log(sample.key().text(), "the auditor expires L1's entry, which Redis lacks");
          slots.get(i).install(cache.values.retimed(sample.entry(), node.now()));
        }
      }
    } finally {
      slots.forEach(slot -> slot.release());
    }
  }
}
