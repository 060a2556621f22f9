package io.tieredcache;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * One node of a cache that many JVMs share. An application usually has one, for all its caches.
 *
 * <p>Commit to the database first, and change the cache second, or do both in a {@link
 * CacheTransaction}.
 */
public interface TieredCacheManager extends Unwrappable, AutoCloseable {

  /**
   * Starts to configure a manager.
   *
   * @param namespace the name under which all nodes of one application share their caches
   * @throws IllegalStateException if the class path has too old a version of a library that the
   *     cache needs
   */
  static ManagerBuilder builder(String namespace) {
    return ManagerBuilder.create(namespace);
  }

  /** Returns the name under which nodes share their caches. */
  String namespace();

  /** Starts to configure a cache. All nodes must give a name the same key type. */
  <K, V> CacheBuilder<K, V> cache(String name, Class<K> keyType, Class<V> valueType);

  /** Starts to configure a cache whose values have a generic type. */
  <K, V> CacheBuilder<K, V> cache(String name, Class<K> keyType, ValueType<V> valueType);

  /** Returns the caches built so far. */
  Collection<TieredCache<?, ?>> caches();

  /**
   * Removes every entry that bears the {@linkplain CacheBuilder#tags tag}, with its backup, in all
   * caches and on all nodes. It is a change like {@link TieredCache#invalidate}, and takes as long
   * however many entries there are. A load that is running is not stored if its result bears the
   * tag.
   *
   * @throws IllegalArgumentException if the tag is not 1 to 512 bytes of UTF-8
   * @throws StoreException if neither Redis nor the bus can record the change
   */
  default void invalidateTag(String tag) {
    invalidateTags(List.of(requireNonNull(tag, "tag")));
  }

  /**
   * Invalidates each tag as {@link #invalidateTag} does, though not all in one atomic step. An
   * invalid tag fails the call only after the others have been invalidated.
   */
  void invalidateTags(Collection<String> tags);

  /**
   * Ties this thread's calls on all caches of this manager to the database transaction that it is
   * about to run. Call it before the first SQL. It does no I/O.
   *
   * @throws IllegalStateException if the thread is in a transaction already. Spring's transactions
   *     count, since the starter's manager follows them by itself.
   */
  CacheTransaction beginTransaction();

  /**
   * Waits until this node sees every change that Redis acknowledged before the call. It takes one
   * round trip, which concurrent callers share.
   *
   * @throws StoreException if that cannot be established
   */
  void sync();

  /**
   * Like {@link #sync}, without blocking. It fails and completes as the calls of {@link
   * AsyncTieredCache} do.
   */
  CompletableFuture<Void> syncAsync();

  /** Returns what is degraded now, and since when. It does no I/O. */
  Health health();

  /** Returns this node's counts of its traffic with Redis and the bus. */
  ManagerStats stats();

  /** Returns the means to look at a key, or at the whole namespace, without changing anything. */
  Inspector inspector();

  /**
   * Ends all threads and connections that the manager started, and waits a few seconds at most for
   * each. Loads that are under way are interrupted, and later calls of its caches throw {@link
   * IllegalStateException}. Closing it again does nothing.
   */
  @Override
  void close();
}
