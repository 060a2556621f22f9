package io.tieredcache;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An immutable notice of a change to a cache, for a {@link CacheListener}. It carries no value;
 * read the cache for that.
 *
 * @param <K> the type of keys
 */
public final class CacheEvent<K> extends ValueObject {
  private final Kind kind;
  private final @Nullable K key;
  private final boolean remote;

  /** Creates an event. */
  public CacheEvent(Kind kind, @Nullable K key, boolean remote) {
    this.kind = requireNonNull(kind, "kind");
    this.key = key;
    this.remote = remote;
  }

  /** Returns what happened. */
  public Kind kind() {
    return kind;
  }

  /** Returns the key, or null if the event concerns the whole cache. */
  public @Nullable K key() {
    return key;
  }

  /** Returns whether this node learnt of the change from Redis or the bus. */
  public boolean remote() {
    return remote;
  }

  @Override
  List<?> fields() {
    return Arrays.asList(kind, key, remote);
  }

  /** What happened. Later versions may add kinds. */
  public enum Kind {
    /** A value was stored, whether or not there was one. */
    PUT,
    /** An atomic call stored a value where there was none. */
    CREATED,
    /** An atomic call replaced a value. */
    UPDATED,
    /**
     * The key was invalidated. Changes from other sites, or made in an outage, also arrive as this.
     */
    INVALIDATED,
    /** The key was made to expire early, and remains as a backup. */
    EXPIRED,
    /** The cache was cleared. On Redis Cluster, this arrives once for each shard. */
    CLEARED,
    /** Changes were missed, so any key may have changed. */
    MISSED
  }
}
