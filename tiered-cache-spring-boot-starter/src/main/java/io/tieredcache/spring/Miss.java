package io.tieredcache.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A read that may have to run its method.
 *
 * @param fence no later than the oldest data that the method can see
 * @param fencedEarlier whether the fence is that of a transaction or request, and not of the read
 */
record Miss(
    SpringCache cache,
    Object key,
    long fence,
    boolean fencedEarlier,
    @Nullable Transaction transaction) {

  /** Returns whether the method could see data from before a change to the key. */
  boolean isOvertaken() {
    return fence == Snapshots.UNKNOWN || cache.access.hasChangedSince(key, fence);
  }

  boolean isChangedByTransaction() {
    return transaction != null && transaction.hasChanged(cache, key);
  }

  /** Stores the method's result if that is safe. An outage does not fail the future. */
  CompletableFuture<?> fill(@Nullable Object value) {
    return fence == Snapshots.UNKNOWN || (transaction != null && transaction.holdsBack(this, value))
        ? completedFuture(null)
        : cache.fill(key, value, fence);
  }
}
