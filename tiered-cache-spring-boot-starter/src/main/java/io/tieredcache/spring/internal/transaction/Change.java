package io.tieredcache.spring.internal.transaction;

import org.jspecify.annotations.Nullable;

/**
 * A put, an eviction or a clear, which may have to wait for a commit.
 *
 * @param key null for a clear
 * @param value what a put stores, which may be null
 */
public record Change(@Nullable Object key, boolean isPut, @Nullable Object value) {
  public static final Change CLEAR = new Change(null, false, null);

  /** Returns the change that is right whichever value the database ends up with. */
  public Change asEviction() {
    return new Change(key, false, null);
  }
}
