package io.tieredcache.adapter;

import io.tieredcache.TieredCache;
import io.tieredcache.spi.RowChange;
import java.util.Collection;
import java.util.List;

/** Knows which entries a row change outdates. It is called on one thread, which it may block. */
public interface RowSubscriber {

  /**
   * Describes its caches and their mapping. Of the nodes whose subscribers have one description,
   * only one does the work.
   */
  String description();

  /** Returns the caches to clear if changes may have been missed. */
  Collection<? extends TieredCache<?, ?>> caches();

  /** Returns the tables whose names somebody has typed, and no database has checked. */
  default Collection<String> namedTables() {
    return List.of();
  }

  /** Names what the change outdates. If this throws, the change is read again later. */
  void trace(RowChange change, Outdated outdated);

  /** Collects the entries to invalidate. */
  interface Outdated {
    /** Adds a key, or throws {@link IllegalArgumentException} if it cannot be encoded. */
    <K> void key(TieredCache<K, ?> cache, K key);

    /** Adds all entries of a cache. */
    void all(TieredCache<?, ?> cache);

    /**
     * Adds all entries of a cache, because the change does not tell which of them it outdates.
     *
     * @param mapping says what was looked for, for a warning
     */
    void untraceable(TieredCache<?, ?> cache, String mapping, RowChange change);
  }
}
