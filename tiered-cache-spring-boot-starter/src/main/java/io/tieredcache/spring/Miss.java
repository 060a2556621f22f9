package io.tieredcache.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A read that may have to run its method. */
final class Miss {
  private final SpringCache cache;
  private final Object key;
  private final Snapshot snapshot;
  private final CachedMethod method;
  private final Predicate<@Nullable Object> usable;
  private volatile boolean foundOtherType;

  Miss(
      SpringCache cache,
      Object key,
      Snapshot snapshot,
      CachedMethod method,
      Predicate<@Nullable Object> usable) {
    this.cache = cache;
    this.key = key;
    this.snapshot = snapshot;
    this.method = method;
    this.usable = usable;
  }

  /** Returns a miss of the same moment in another place. */
  Miss movedTo(SpringCache otherCache, Object otherKey) {
    Miss moved = new Miss(otherCache, otherKey, snapshot, method, usable);
    moved.foundOtherType = foundOtherType;
    return moved;
  }

  SpringCache cache() {
    return cache;
  }

  Object key() {
    return key;
  }

  Snapshot snapshot() {
    return snapshot;
  }

  CachedMethod method() {
    return method;
  }

  @Nullable Transaction transaction() {
    return snapshot.transaction();
  }

  /** Returns whether a cached value will do. If not, this read's fill replaces it. */
  boolean accepts(@Nullable Object cached) {
    boolean accepted = usable.test(cached);
    if (!accepted) {
      foundOtherType = true;
    }
    return accepted;
  }

  boolean foundOtherType() {
    return foundOtherType;
  }

  /** Returns whether the method could see data from before a change to the key. */
  boolean isOvertaken() {
    return snapshot.isUnknown() || cache.access.hasChangedSince(key, snapshot.fence());
  }

  boolean isChangedByTransaction() {
    Transaction transaction = transaction();
    return transaction != null && transaction.hasChanged(cache, key);
  }

  /** Stores the method's result if that is safe. An outage does not fail the future. */
  CompletableFuture<?> fill(@Nullable Object value) {
    Transaction transaction = transaction();
    return snapshot.isUnknown() || (transaction != null && transaction.holdsBack(this, value))
        ? completedFuture(null)
        : cache.fill(this, value);
  }

  /**
   * Tells the cache that the method threw. After an outage the future yields the backup, if there
   * is one. Any other exception is the origin's answer, and ends the backup on all nodes.
   */
  CompletableFuture<@Nullable Object> reportFailure(Throwable thrown) {
    return cache.access.reportFailure(key, thrown);
  }
}
