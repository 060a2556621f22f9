package io.tieredcache.adapter;

/** Hears what meters need to know of a cache and cannot poll. Its calls must be short. */
public interface CacheObserver {

  /** Called when an origin query has ended. */
  void queried(boolean succeeded, long nanos);

  void closed();
}
