package io.tieredcache.spring.internal.transaction;

import io.tieredcache.adapter.Fence;

/**
 * What a method could see of the database when it began.
 *
 * @param fence no later than the oldest data that the method can see
 * @param beganEarlier whether the fence is that of a transaction or request, and not of the method
 */
public record Snapshot(Fence fence, boolean beganEarlier, Scope scope) {
  /** Its scope equals no other, so a change becomes an eviction, at once and after any commit. */
  public static final Snapshot UNKNOWN = new Snapshot(Fence.NONE, true, new Scope(null, -1));

  /** Returns whether the data may be uncommitted, or of any age. */
  public boolean isUnknown() {
    return fence.isNone();
  }
}
