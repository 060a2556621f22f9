package io.tieredcache.spring;

import io.tieredcache.adapter.Fence;
import org.jspecify.annotations.Nullable;

/**
 * What a method that starts now can see of the database.
 *
 * @param fence no later than the oldest data that the method can see
 * @param beganEarlier whether the fence is that of a transaction or request, and not of the read
 */
record Snapshot(Fence fence, boolean beganEarlier, @Nullable Transaction transaction) {

  /** Returns whether the data may be uncommitted, or of any age. */
  boolean isUnknown() {
    return fence.isNone();
  }
}
