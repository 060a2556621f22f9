package io.tieredcache.adapter;

import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.spi.Timekeeper;
import io.tieredcache.spi.ValueCodec;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What an adapter needs of a {@link TieredCacheManager}, beyond its API. */
public interface ManagerAccess {
  /** Returns the access to a manager, which may be wrapped. */
  static ManagerAccess of(TieredCacheManager manager) {
    return manager.unwrap(ManagerAccess.class);
  }

  /** Returns a fence for this moment. It costs no I/O, and holds for all caches of the manager. */
  Fence fence();

  /**
   * Returns whether the manager has, within this time, found that Redis lost track of changes.
   * Locks may have gone with them, so a fence taken now does not protect against their owners'
   * commits. Ask after taking the fence.
   */
  boolean mayHaveLostLocks(Duration within);

  /**
   * Returns the term of each shard of Redis, as this node last found it. All nodes see the same
   * one, until the shard may have lost data and with it locks. It is 0 before the first contact,
   * and the list is empty if the manager has no Redis.
   */
  List<Long> terms();

  /**
   * Returns the cache whose keys are the tags, so that a tag can be locked, watched and invalidated
   * as any key can. Nothing may be read from it or stored in it.
   */
  TieredCache<String, ?> tagCache();

  /**
   * Returns a transaction that belongs to no thread.
   *
   * @param fence no later than the oldest data that the transaction can see, or none if unknown
   */
  TransactionAccess newTransaction(Fence fence);

  /**
   * Makes each thread's cache calls part of the transaction that the supplier gives it, if any.
   *
   * @return what ends that
   */
  Runnable followTransactions(Supplier<@Nullable TransactionAccess> ofThisThread);

  /** Returns what this thread has begun with {@link TieredCacheManager#beginTransaction}. */
  @Nullable TransactionAccess begunTransaction();

  /** Returns the manager's clock and timers. */
  Timekeeper timekeeper();

  /** Returns the default codec for values of these classes and of those that the manager allows. */
  ValueCodec<Object> valueCodec(Collection<Class<?>> classes);

  /**
   * Returns a function from any key to its canonical text. It throws {@link
   * IllegalArgumentException} for a key that has none.
   */
  Function<Object, String> keyEncoder();

  /**
   * Invalidates a key by its text, as an outside producer would, or clears the cache if the text is
   * null. This node need not have the cache. It blocks, and fails as an invalidation does.
   */
  void invalidateByText(String cache, @Nullable String keyText);

  /** Shows the observer each cache that exists, and each that is built later. */
  void observeCaches(Consumer<TieredCache<?, ?>> observer);

  /** Returns whether the manager has a row source. */
  boolean followsRows();

  /**
   * Shows a subscriber the changes from the manager's row source, until the returned task is run.
   *
   * @throws IllegalArgumentException if there is none
   */
  Runnable followRows(RowSubscriber subscriber);
}
