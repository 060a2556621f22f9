package io.tieredcache.spring;

import org.jspecify.annotations.Nullable;

/**
 * Where and when a method that changes a cache began.
 *
 * @param owner whose manager the fence is of
 */
record Start(@Nullable Snapshots owner, Scope scope, long fence) {

  /** Its scope equals no other, so the change is an eviction, at once and after any commit. */
  static final Start UNKNOWN = new Start(null, new Scope(null, -1), Snapshots.UNKNOWN);

  /** A cache of another application context has fences and transactions of its own. */
  Start in(SpringCache cache) {
    return cache.snapshots == owner ? this : UNKNOWN;
  }
}
