package io.tieredcache.hibernate.internal.transaction;

import io.tieredcache.Backup;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheException;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.ManagerAccess;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/**
 * Tells whether a commit may be under way whose lock Redis has lost. Nothing is cached until such a
 * lock would have expired.
 *
 * <p>A running node sees the loss. One that starts cannot tell a new Redis from one that has just
 * lost its data, so it waits too, unless the database is new as well. It then leaves a note that
 * spares later nodes the wait, for as long as Redis keeps the same {@linkplain ManagerAccess#terms
 * terms}.
 */
final class LockLossDetector {
  private static final String NOTES = "hibernate-settled";
  private static final Duration NOTE_LIFE = Duration.ofDays(30);

  private final TieredCacheManager manager;
  private final Duration lockTimeout;
  private final List<Long> termsAtStart;
  private volatile boolean settled;

  LockLossDetector(TieredCacheManager manager, Duration lockTimeout) {
    this.manager = manager;
    this.lockTimeout = lockTimeout;
    var unused = ManagerAccess.of(manager).fence(); // From here on, the manager reports each loss.
    termsAtStart = ManagerAccess.of(manager).terms();
  }

  /** Ask after taking a fence. */
  boolean arePossible() {
    return !settled || ManagerAccess.of(manager).mayHaveLostLocks(lockTimeout);
  }

  /**
   * Rules out a loss from before this object was made, now or after the wait.
   *
   * @param isNew whether the database's tables are younger than this object
   */
  void settle(String database, boolean isNew) {
    String note = Digest.of(database + termsAtStart);
    if (isNew
        || termsAtStart.isEmpty()
        || withNotes(manager, notes -> notes.getIfPresent(note) != null)) {
      settle(note);
    } else {
      Log.log.info(
          "Redis may have just lost its locks, so this node caches nothing new for {} s"
              + " (tieredcache.hibernate.lock-timeout)",
          lockTimeout.toSeconds());
      ManagerAccess.of(manager)
          .timekeeper()
          .schedule(() -> CompletableFuture.runAsync(() -> settle(note)), lockTimeout);
    }
  }

  private void settle(String note) {
    var unused =
        withNotes(
            manager,
            notes -> {
              notes.put(note, true);
              return true;
            });
    settled = true;
  }

  /**
   * Opens the cache for one call at a time, since the units that share a manager all use it.
   * Returns false if the call fails, because a missing note costs only a wait.
   */
  private static synchronized boolean withNotes(
      TieredCacheManager manager, Predicate<TieredCache<String, Boolean>> call) {
    try {
      TieredCache<String, Boolean> notes =
          manager
              .cache(NOTES, String.class, Boolean.class)
              .timeToLive(NOTE_LIFE)
              .backup(Backup.off())
              .build();
      try {
        return call.test(CacheAccess.of(notes).withoutTransactions());
      } finally {
        CacheAccess.of(notes).close();
      }
    } catch (TieredCacheException | IllegalStateException unreachableOrClosed) {
      return false;
    }
  }
}
