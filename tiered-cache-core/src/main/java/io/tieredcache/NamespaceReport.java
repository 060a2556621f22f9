package io.tieredcache;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an {@link Inspector} found for a namespace. Its {@code toString} is for people to read. Only
 * this library implements these types.
 */
public interface NamespaceReport {

  /** Returns the namespace's name. */
  String namespace();

  /** Returns the caches that a node has built or of which Redis has records, by name. */
  List<CacheUsage> caches();

  /**
   * Returns the nodes that have reported to Redis in the last minute and have not closed, by name.
   * Each reports every 10 seconds, except those of version 0.1.
   */
  List<LiveNode> nodes();

  /** Returns the memory that the namespace takes in Redis. */
  Memory memory();

  /** Returns whether all records were counted. If not, the counts and bytes are lower bounds. */
  boolean complete();

  /** Returns why Redis could not be read, or null if it could. */
  @Nullable String redisFailure();

  /** Returns the report as maps, lists and scalars for JSON. */
  Map<String, Object> toMap();

  /** What one cache holds. */
  interface CacheUsage {
    /** Returns its name. */
    String name();

    /** Returns the sum of its entries in the L1 of all listed nodes. */
    long l1Entries();

    /** Returns the count of its unexpired records, even those whose tag was invalidated. */
    long fresh();

    /** Returns the count of its expired records. */
    long backups();

    /** Returns the estimated size of its records, with cleared ones that are not yet freed. */
    long bytes();
  }

  /** One node, as it last reported. */
  interface LiveNode {
    /** Returns its {@linkplain ManagerBuilder#nodeName name}. */
    String name();

    /** Returns its random id in the change log, in hex. */
    String id();

    /** Returns its version of this library. */
    String version();

    /** Returns how long ago it started. */
    Duration uptime();

    /** Returns how long ago it reported. */
    Duration lastSeen();

    /**
     * Returns the age of the oldest change that its L1 may lack. That is under a second while all
     * is well. Once a report is overdue, it includes the time since the last one.
     */
    Duration lag();

    /** Returns the names of the {@linkplain Health.Part parts} that it finds degraded. */
    List<String> degraded();
  }

  /** Sizes in bytes. */
  interface Memory {
    /** Returns the estimated size of all records. */
    long recordBytes();

    /** Returns the size of the change logs. */
    long logBytes();

    /** Returns what the primaries use for all their data, or 0 if they do not tell. */
    long serverUsedBytes();

    /** Returns the sum of the primaries' {@code maxmemory}, or 0 if there is none or unknown. */
    long serverMaxBytes();
  }
}
