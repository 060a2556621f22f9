package io.tieredcache.benchmarks.chaos;

import io.tieredcache.TieredCacheManager;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One node of the product under test. The defaults stand in for what a peer lacks. */
interface Subject {

  /** Returns the caches that are read and changed. {@link KeyRange#ROWS} is among them. */
  Map<KeyRange, Calls> caches();

  default Map<KeyRange, Calls.Atomic> counters() {
    return Map.of();
  }

  /** Returns what tags and transactions need, if the node has caches for them. */
  default @Nullable TieredCacheManager manager() {
    return null;
  }

  default boolean hasStrictReads() {
    return false;
  }

  /** Does what a strict read needs. */
  default void sync() {}

  /** Returns whether a change to the key went to Kafka instead of Redis since the given time. */
  default boolean detouredSince(int key, long time) {
    return false;
  }

  /** Returns whether the exception is one that the cache documents for an outage. */
  default boolean documents(RuntimeException failure) {
    return true;
  }

  /** Notes in the history what went wrong since the last call, which was at the given time. */
  default void observe(long since) {}

  default boolean isHealthy() {
    return true;
  }
}
