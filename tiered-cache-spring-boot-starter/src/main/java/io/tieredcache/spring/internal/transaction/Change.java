package io.tieredcache.spring.internal.transaction;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A put, an eviction or a clear, which may have to wait for a commit.
 *
 * @param key null for a clear
 * @param value what a put stores, which may be null
 * @param tags those that the value bears
 */
public record Change(
    @Nullable Object key, boolean isPut, @Nullable Object value, Set<String> tags) {
  public static final Change CLEAR = new Change(null, false, null);

  Change(@Nullable Object key, boolean isPut, @Nullable Object value) {
    this(key, isPut, value, Set.of());
  }

  /** Returns the change that is right whichever value the database ends up with. */
  public Change asEviction() {
    return new Change(key, false, null);
  }
}
