package io.tieredcache.adapter;

import io.tieredcache.CacheBuilder;

/** What an adapter needs of a {@link CacheBuilder}, beyond its API. */
public interface BuilderAccess {
  /** Returns the access to a builder, which may be wrapped. */
  static BuilderAccess of(CacheBuilder<?, ?> builder) {
    return builder.unwrap(BuilderAccess.class);
  }

  /** Unless {@link CacheBuilder#backup} is called, keeps a backup only if there is a loader. */
  void keepBackupOnlyWithLoader();

  /** Like {@link CacheBuilder#originAuditsPerSecond}, but a cache that cannot do it ignores it. */
  void auditOriginIfPossible(int loadsPerSecond);
}
