package io.tieredcache.spring;

import io.tieredcache.adapter.Fence;
import org.jspecify.annotations.Nullable;

/**
 * Where and when a method that changes a cache began.
 *
 * @param owner whose manager the fence is of
 */
record Start(@Nullable Snapshots owner, Scope scope, Fence fence) {

  /** Its scope equals no other, so the change is an eviction, at once and after any commit. */
  static final Start UNKNOWN = new Start(null, new Scope(null, -1), Fence.NONE);

  /** A cache of another application context has fences and transactions of its own. */
  Start in(SpringCache cache) {
    return cache.snapshots == owner ? this : UNKNOWN;
  }
}
