package io.tieredcache.benchmarks.chaos;

import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A cache as the workload calls it. The defaults stand in for calls that a peer lacks. */
interface Subject {

  /** What a read gave, and from where. */
  record Answer(@Nullable String value, Outcome source) {}

  Answer get(int key);

  Answer peek(int key);

  Map<Integer, String> getAll(Set<Integer> keys);

  void putAll(Map<Integer, String> rows);

  void invalidateAll(Set<Integer> keys);

  default Answer getAsync(int key) {
    return get(key);
  }

  default void compute(int key, String value) {
    putAll(Map.of(key, value));
  }

  default void expire(int key) {
    invalidateAll(Set.of(key));
  }

  /** Clears the cache, after a commit to the given keys. */
  default void clear(Set<Integer> committed) {
    invalidateAll(committed);
  }

  /** Returns whether the cache has strict reads, and if so, does what they need. */
  default boolean sync() {
    return false;
  }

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
