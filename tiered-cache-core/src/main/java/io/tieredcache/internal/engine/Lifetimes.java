package io.tieredcache.internal.engine;

import static java.util.Objects.requireNonNull;

import io.tieredcache.Backup;
import io.tieredcache.Jitter;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.runtime.Millis;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** How long a cache's entries are fresh, served as backups, and kept, in milliseconds. */
final class Lifetimes<K, V> {
  private static final long DEFAULT_NULL_MILLIS = 60_000;
  private static final long MIN_BACK_OFF_MILLIS = 500;
  private static final long MAX_BACK_OFF_MILLIS = 10_000;

  /** How long past its deadline an entry is served without waiting; 0 without a loader. */
  final long served;

  final long kept;
  final long refreshLead;
  final long ofAbsence;

  private final long base;
  private final long hot;
  private final @Nullable BiFunction<? super K, ? super V, Duration> chosen;
  private final Jitter jitter;

  Lifetimes(CacheSettings<K, V> settings, boolean hasLoader) {
    base = Millis.of(settings.timeToLive);
    hot = settings.hotTimeToLive == null ? base : Millis.of(settings.hotTimeToLive);
    chosen = settings.timeToLiveOf;
    jitter = settings.jitter;
    Backup backup = settings.backupOfCache(hasLoader);
    kept = Millis.of(backup.keepFor());
    served = hasLoader ? Math.min(kept, Millis.of(backup.serveFor())) : 0;
    refreshLead = settings.refreshAhead == null ? 0 : Millis.of(settings.refreshAhead);
    ofAbsence =
        settings.nullTimeToLive == null
            ? Math.min(DEFAULT_NULL_MILLIS, base)
            : Millis.of(settings.nullTimeToLive);
  }

  boolean dependOnHits() {
    return hot != base;
  }

  /** Draws a value's lifetime, given the hits on the entry that it replaces. */
  long of(K key, V value, int hits) {
    long life =
        chosen == null
            ? base + (hot - base) * hits / Entry.MAX_HITS
            : Millis.of(requireNonNull(chosen.apply(key, value), "timeToLive returned null"));
    if (life == 0 || life == Millis.FOREVER) {
      return life;
    }
    life = Math.min(Millis.FOREVER, jitter.apply(life, ThreadLocalRandom.current()));
    return dependOnHits() ? withinBounds(life) : life;
  }

  /** Reflects off the bounds, since cutting off there would give all cold keys one deadline. */
  private long withinBounds(long life) {
    long reflected = life < base ? 2 * base - life : life > hot ? 2 * hot - life : life;
    return Math.max(base, Math.min(hot, reflected));
  }

  /** Returns when a value becomes due for a refresh. */
  long refreshTime(long writtenAt, long deadline) {
    return deadline - Math.min(refreshLead, Math.max(0, deadline - writtenAt) / 2);
  }

  /** Grows with the time for which reloading has not succeeded, so all nodes agree on it. */
  static long backOff(@Nullable Entry<?> backup, long now) {
    long overdue = backup == null ? 0 : now - backup.deadline();
    return Math.max(MIN_BACK_OFF_MILLIS, Math.min(MAX_BACK_OFF_MILLIS, overdue / 2));
  }
}
