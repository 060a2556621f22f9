package io.tieredcache.internal.write;

import static java.util.Objects.requireNonNull;

import io.tieredcache.adapter.Update;
import io.tieredcache.internal.cache.CacheKey;
import io.tieredcache.internal.cache.Draft;
import io.tieredcache.internal.cache.ExpiryPolicy;
import io.tieredcache.internal.cache.StatsCounter;
import io.tieredcache.internal.cache.ValueMapper;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.l1.LocalTier;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.runtime.Millis;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Prepares one cache's writes. That runs the user's codec, so it needs a caller's thread. */
public final class WriteFactory<K, V> {
  private final String cache;
  private final LocalTier<K, V> l1;
  private final ValueMapper<K, V> values;
  private final ExpiryPolicy<K, V> expiry;
  private final StatsCounter stats;

  public WriteFactory(
      String cache,
      LocalTier<K, V> l1,
      ValueMapper<K, V> values,
      ExpiryPolicy<K, V> expiry,
      StatsCounter stats) {
    this.cache = cache;
    this.l1 = l1;
    this.values = values;
    this.expiry = expiry;
    this.stats = stats;
  }

  /** Throws {@link IllegalArgumentException} if the value cannot be stored. */
  Draft<V> draft(CacheKey<K> key, V value, @Nullable Duration exactLife) {
    return values.draft(key.instance(), value, hitsOf(key), exactLife);
  }

  Draft<V> draftOfLoaded(CacheKey<K> key, @Nullable V value) {
    return draftOfLoaded(key, value, hitsOf(key));
  }

  /**
   * A loaded value that cannot be stored must still reach its caller, so it only ends the old one.
   */
  public Draft<V> draftOfLoaded(CacheKey<K> key, @Nullable V value, int hits) {
    try {
      return values.draft(key.instance(), value, hits, null);
    } catch (RuntimeException | Error e) {
      stats.countUncached(requireNonNull(value), e);
      return Draft.nothing();
    }
  }

  private int hitsOf(CacheKey<K> key) {
    Entry<V> entry = expiry.dependsOnHits() ? l1.findValue(key.instance()) : null;
    return entry == null ? 0 : entry.hits();
  }

  /**
   * Returns the write of a draft.
   *
   * @param loggedAs how other nodes hear of it, or null if it is no change
   */
  public Write<K, V> storing(
      CacheKey<K> key, Draft<V> draft, Condition condition, @Nullable Kind loggedAs) {
    Command command =
        draft.isNothing()
            ? new Command.Remove(cache, key.text(), condition, loggedAs)
            : new Command.Put(
                cache,
                key.text(),
                draft.body(),
                draft.life(),
                draft.keptFor(),
                condition,
                loggedAs);
    return new Write<>(
        command,
        key,
        (writtenAt, clockOffset) -> values.entryOf(key, draft, writtenAt, clockOffset));
  }

  /** Returns a change without a value, of one key or with null of the whole cache. */
  Write<K, V> changing(@Nullable CacheKey<K> key, Kind kind, long owner, long holdMillis) {
    Change change = new Change(kind, cache, key == null ? null : key.text(), owner, holdMillis);
    return new Write<>(Command.of(change), key, null);
  }

  public Write<K, V> invalidating(@Nullable CacheKey<K> key) {
    return changing(key, Kind.INVALIDATE, 0, 0);
  }

  /** Without a backup, an expired entry is of no use, so it is invalidated. */
  Write<K, V> expiring(CacheKey<K> key) {
    return changing(key, expiry.keptFor() == 0 ? Kind.INVALIDATE : Kind.EXPIRE, 0, 0);
  }

  /** Gives the record behind an entry a new life from now. Only shortening it is a change. */
  Write<K, V> retiming(CacheKey<K> key, Entry<V> current, Duration timeToLive, long now) {
    long life = Millis.of(timeToLive);
    Kind loggedAs = now + life < current.deadline() ? Kind.EXPIRE : null;
    return new Write<>(
        new Command.Retime(cache, key.text(), current.version(), life, expiry.keptFor(), loggedAs),
        key,
        (writtenAt, clockOffset) -> values.retimed(current, now + life));
  }

  /**
   * Returns the write that carries out an atomic update, unless the record has changed since it was
   * read.
   *
   * @param lease the lease under which it was read, or 0 to compare versions
   */
  Write<K, V> updating(
      CacheKey<K> key, Update<V> update, @Nullable Entry<V> current, long lease, long now) {
    Duration life = update.timeToLive();
    if (update.action() == Update.Action.TOUCH) {
      return retiming(key, requireNonNull(current), requireNonNull(life), now);
    }
    Condition unchanged =
        lease != 0
            ? new Condition.HoldsLease(lease)
            : new Condition.HasVersion(requireNonNull(current).version());
    if (update.action() == Update.Action.REMOVE) {
      return storing(key, Draft.nothing(), unchanged, Kind.INVALIDATE);
    }
    boolean present = current != null && current.hasValue();
    if (update.action() == Update.Action.AMEND && life == null && present) {
      life = Duration.ofMillis(requireNonNull(current).deadline() - now);
    }
    Kind loggedAs =
        update.action() == Update.Action.FILL ? null : present ? Kind.UPDATE : Kind.CREATE;
    return storing(
        key, draft(key, requireNonNull(update.value(), "value"), life), unchanged, loggedAs);
  }
}
