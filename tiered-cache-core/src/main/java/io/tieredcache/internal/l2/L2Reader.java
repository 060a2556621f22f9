package io.tieredcache.internal.l2;

import io.tieredcache.StoreException;
import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.spi.Change;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Shows what L2 holds, valid or not, and writes nothing. One thread uses it. Its calls block, and
 * throw {@link StoreException} if L2 does not answer.
 */
public interface L2Reader extends AutoCloseable {

  int shards();

  int shardOf(String key);

  Found find(String cache, String key);

  /** Returns null if L2 has no such shard. */
  @Nullable LogRange logRange(int shard);

  /** Returns those entries from one number to another that are still there, oldest first. */
  List<Logged> log(int shard, long first, long last);

  List<Registration> registrations();

  /** Passes on the records, of which it looks at a limited number. Tells whether that was all. */
  boolean scan(long limit, Consumer<Sized> consumer);

  ServerMemory serverMemory();

  @Override
  void close();

  /**
   * All that L2 knows of a key. Times are on its clock.
   *
   * @param isCleared whether the record is of an earlier generation of its cache
   * @param lockedUntil the end of the last lock on the key or its cache, or 0
   */
  record Found(
      @Nullable StoredRecord record,
      boolean isCleared,
      long now,
      long keptUntil,
      long lockedUntil) {}

  /** The numbers in a shard's log. A new epoch starts them again, and a new term may. */
  record LogRange(long epoch, long term, long oldest, long latest, long bytes) {}

  /** A log entry. Its writer is 0 if no node made the changes. */
  record Logged(long number, long writer, List<Change> changes, boolean isSummary) {}

  /** What a node has last said of itself, and how long ago. */
  record Registration(long id, long ageMillis, String status) {}

  /** A record that is neither fresh nor a backup has been cleared, or is only a lease. */
  record Sized(String cache, long bytes, boolean isFresh, boolean isBackup) {

    public static Sized of(String cache, long bytes, @Nullable StoredRecord valid, long now) {
      boolean hasBody = valid != null && valid.hasBody();
      boolean isFresh = valid != null && valid.freshUntil() > now;
      return new Sized(cache, bytes, hasBody && isFresh, hasBody && !isFresh);
    }
  }

  /** A size is 0 if it is unknown. */
  record ServerMemory(long usedBytes, long maxBytes) {}
}
