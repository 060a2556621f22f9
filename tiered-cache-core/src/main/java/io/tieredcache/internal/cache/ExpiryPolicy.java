package io.tieredcache.internal.cache;

import static java.util.Objects.requireNonNull;

import io.tieredcache.Jitter;
import io.tieredcache.internal.l1.Entry;
import io.tieredcache.internal.runtime.Millis;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * How long a cache's entries are fresh, served as backups, and kept. All times are milliseconds.
 *
 * @param coldLife the time to live
 * @param hotLife the time to live of a popular key; equal to {@code coldLife} if that does not
 *     matter
 * @param chosenLife chooses each entry's time to live instead
 * @param absenceLife how long "not found" is cached
 * @param refreshLead how long before its expiry an entry is due for a refresh
 * @param servedFor how long after its expiry an entry is served without waiting; 0 without a loader
 * @param keptFor how long after its expiry an entry is kept as a backup
 * @param keptUnconfirmedFor how long an unexpired entry is a backup once its node hears of no
 *     changes
 */
public record ExpiryPolicy<K, V>(
    long coldLife,
    long hotLife,
    @Nullable BiFunction<? super K, ? super V, Duration> chosenLife,
    Jitter jitter,
    long absenceLife,
    long refreshLead,
    long servedFor,
    long keptFor,
    long keptUnconfirmedFor) {
  private static final long MIN_BACK_OFF_MILLIS = 500;
  private static final long MAX_BACK_OFF_MILLIS = 10_000;

  /** Draws a value's lifetime, given the hits on the entry that it replaces. */
  long lifeOf(K key, V value, int hits) {
    long life =
        chosenLife == null
            ? coldLife + (hotLife - coldLife) * hits / Entry.MAX_HITS
            : Millis.of(requireNonNull(chosenLife.apply(key, value), "timeToLive returned null"));
    if (life == 0 || life == Millis.FOREVER) {
      return life;
    }
    life = Math.min(Millis.FOREVER, jitter.apply(life, ThreadLocalRandom.current()));
    return dependsOnHits() ? withinBounds(life) : life;
  }

  public boolean dependsOnHits() {
    return hotLife != coldLife;
  }

  /**
   * Mirrors a life at the bounds, since cutting it off would make all cold keys expire together.
   */
  private long withinBounds(long life) {
    long mirrored =
        life < coldLife ? 2 * coldLife - life : life > hotLife ? 2 * hotLife - life : life;
    return Math.max(coldLife, Math.min(hotLife, mirrored));
  }

  /**
   * Returns when a value becomes due for a refresh, which is never in the first half of its life.
   */
  long refreshTime(long writtenAt, long deadline) {
    return deadline - Math.min(refreshLead, Math.max(0, deadline - writtenAt) / 2);
  }

  /** Returns whether the entry, which counted as fresh until then, can still serve as a backup. */
  public boolean isKept(Entry<V> entry, long freshUntil, long now) {
    return entry.hasValue()
        && now < Math.min(entry.deadline + keptFor, freshUntil + keptUnconfirmedFor);
  }

  /**
   * Returns how long to wait after a failed load: half the time since the entry expired. That grows
   * with each failure, and is the same on all nodes.
   */
  public static long backOff(@Nullable Entry<?> backup, long now) {
    long overdue = backup == null ? 0 : now - backup.deadline;
    return Math.max(MIN_BACK_OFF_MILLIS, Math.min(MAX_BACK_OFF_MILLIS, overdue / 2));
  }
}
