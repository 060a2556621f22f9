package io.tieredcache;

import io.tieredcache.spi.Change;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an {@link Inspector} found for one key. The tiers are read one after the other, so they can
 * differ while the key is being changed. Its {@code toString} is for people to read, and never has
 * a value. Only this library implements these types.
 */
public interface KeyReport {

  /** Returns the cache's name. */
  String cache();

  /** Returns the key's canonical text. */
  String key();

  /** Returns the name of the node whose L1 was looked at, or null if there was none. */
  @Nullable String node();

  /** Returns what that node's L1 holds, or null. */
  @Nullable Copy l1();

  /** Returns what Redis holds, or null. */
  @Nullable Copy l2();

  /** Returns the rest of the lease under which a node is loading the key, or null if none is. */
  @Nullable Duration leaseEndsIn();

  /** Returns the rest of the lock on the key, its cache or one of its tags, or null. */
  @Nullable Duration lockEndsIn();

  /**
   * Returns the latest changes that concern the key and are still in the change log, newest first
   * and 20 at most from each shard. Storing a loaded value is no change.
   */
  List<PastChange> history();

  /** Returns how many of the log's entries were searched for the history. */
  long changesSearched();

  /** Returns why Redis could not be read, or null if it could. */
  @Nullable String redisFailure();

  /** Returns the report as maps, lists and scalars for JSON, with any values as text. */
  Map<String, Object> toMap();

  /** What one tier holds. */
  interface Copy {
    /** Returns what a read would make of it. */
    State state();

    /** Returns whether it says that the origin has no such key. */
    boolean notFound();

    /** Returns how long ago it was stored in Redis. */
    Duration age();

    /** Returns the time until its deadline, which is negative after that. */
    Duration expiresIn();

    /** Returns the time until it is no longer kept as a backup, or null if it will be none. */
    @Nullable Duration backupEndsIn();

    /** Returns a number that two copies share if they stem from the same write. */
    long version();

    /** Returns its tags. */
    List<String> tags();

    /**
     * Returns the value if it was {@linkplain Inspector#withValues asked for}, else null. Without
     * the cache's codec, a value that is no plain JDK type is returned as its encoded bytes.
     */
    @Nullable Object value();
  }

  /** What a read would make of a copy. Later versions may add states. */
  enum State {
    /** It is a hit. */
    FRESH,
    /** It has expired, or its node is cut off, so it serves only in a refresh or an outage. */
    BACKUP,
    /** It has expired, and is not kept as a backup. */
    EXPIRED,
    /** Its cache was cleared or its tag invalidated, and it only waits to be freed. */
    INVALIDATED,
    /** It is damaged, or was written by another codec or for other classes. */
    UNREADABLE
  }

  /** One change in the change log, which keeps no times. */
  interface PastChange {
    /** Returns the shard that numbered it. On Cluster, a tag may belong to another than the key. */
    int shard();

    /** Returns its number, which grows with each change in the shard. */
    long number();

    /** Returns what happened. */
    Change.Kind kind();

    /** Returns what it happened to. */
    Scope scope();

    /** Returns the cache, or null for a tag. */
    @Nullable String cache();

    /** Returns the key's text or the tag, or null for the other scopes. */
    @Nullable String key();

    /**
     * Returns the name of the node that made it, or its id if the name is not known. It is {@code
     * bus} for a change that came from Kafka. The end of a lock may say {@code bus or timeout}.
     */
    String node();

    /** Returns the change as {@link KeyReport#toMap} has it. */
    Map<String, Object> toMap();
  }

  /** What a change concerns. */
  enum Scope {
    /** One key. */
    KEY,
    /** All entries with a tag. */
    TAG,
    /** A whole cache. */
    CACHE,
    /** Keys of a cache which the log has dropped, as it does for old bulk changes. */
    SOME_KEYS
  }
}
