package io.tieredcache.spring;

import org.jspecify.annotations.Nullable;

/**
 * What a method that starts now can see of the database.
 *
 * @param fence no later than the oldest data that the method can see
 * @param beganEarlier whether the fence is that of a transaction or request, and not of the read
 */
record Snapshot(long fence, boolean beganEarlier, @Nullable Transaction transaction) {

  /** Returns whether the data may be uncommitted, or of any age. */
  boolean isUnknown() {
    return fence == Snapshots.UNKNOWN;
  }
}
