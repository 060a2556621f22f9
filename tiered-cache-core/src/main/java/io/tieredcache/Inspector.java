package io.tieredcache;

/**
 * Looks inside a running cache. It loads nothing and changes nothing, not even the statistics or
 * what L1 would evict next. Get one from {@link TieredCacheManager#inspector}.
 *
 * <p>Its calls block, on a socket of their own, and may read a whole change log. They are meant for
 * a person's questions, not for an application's requests. If Redis cannot be read, a report says
 * why and still has this node's part.
 */
public interface Inspector {

  /**
   * Reports what this node's L1 and Redis hold for a key, and who changed it.
   *
   * @throws IllegalArgumentException if the key cannot be encoded, or this node has no such cache
   */
  <K> KeyReport key(TieredCache<K, ?> cache, K key);

  /**
   * Reports on the key that has this canonical text. This node need not have the cache. Unless the
   * cache declares its key type, {@code 42} also finds {@code 42L} and {@code "42"}.
   */
  KeyReport key(String cache, String keyText);

  /** Reports the namespace's caches, nodes and memory, from up to 100,000 keys of each server. */
  default NamespaceReport namespace() {
    return namespace(100_000);
  }

  /**
   * Reports the namespace's caches, nodes and memory.
   *
   * @param scanLimit about how many of a server's keys to look at
   */
  NamespaceReport namespace(long scanLimit);

  /** Returns an inspector whose reports also have the cached values. */
  Inspector withValues();
}
