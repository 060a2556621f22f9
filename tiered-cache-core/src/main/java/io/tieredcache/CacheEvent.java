package io.tieredcache;

import org.jspecify.annotations.Nullable;

/**
 * A change to a cache. It carries no value; read the cache for that.
 *
 * @param kind what happened
 * @param key the key, or null if the whole cache is meant
 * @param remote whether this node learnt of the change from Redis or the bus
 * @param <K> the type of keys
 */
public record CacheEvent<K>(Kind kind, @Nullable K key, boolean remote) {

  /** What happened. */
  public enum Kind {
    /** A value was stored, whether or not there was one. */
    PUT,
    /** An atomic call stored a value where there was none. */
    CREATED,
    /** An atomic call replaced a value. */
    UPDATED,
    /** The key was invalidated. Changes from other sites, or made in an outage, arrive so. */
    INVALIDATED,
    /** The key's deadline was brought forward. */
    EXPIRED,
    /** The cache was cleared. On Redis Cluster, this is heard once for each shard. */
    CLEARED,
    /** Changes were missed, so any key may have changed. */
    MISSED
  }
}
