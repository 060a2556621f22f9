package io.tieredcache.benchmarks.chaos;

import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * One cache, as the workload calls it. Where an interface has several calls to the same effect,
 * chance chooses among them. The defaults stand in for calls that an interface lacks.
 */
interface Calls {

  /** What a read gave, and from where. */
  record Answer(@Nullable String value, Outcome source) {}

  Answer get(int key, RandomGenerator random);

  /** Reads without loading. */
  default Answer peek(int key, RandomGenerator random) {
    return get(key, random);
  }

  default Map<Integer, String> getAll(Set<Integer> keys, RandomGenerator random) {
    Map<Integer, String> rows = new HashMap<>();
    keys.forEach(key -> rows.computeIfAbsent(key, unused -> get(key, random).value()));
    return rows;
  }

  /**
   * The caller holds the rows' locks, so that puts reach the cache in the order of their commits.
   */
  void putAll(Map<Integer, String> rows, RandomGenerator random);

  /** Puts two values in this order. It need not wait for the first put before the second. */
  default void putTwice(int key, String first, String second, RandomGenerator random) {
    putAll(Map.of(key, second), random);
  }

  void invalidateAll(Set<Integer> keys, RandomGenerator random);

  default void expire(int key, RandomGenerator random) {
    invalidateAll(Set.of(key), random);
  }

  /** Clears the cache, after a commit to the given keys. */
  default void clear(Set<Integer> committed, RandomGenerator random) {
    invalidateAll(committed, random);
  }

  /** Runs a commit that holds no lock afterwards, and caches its row if that is safe. */
  default void putFenced(int key, Supplier<@Nullable String> commit, RandomGenerator random) {
    var unused = commit.get();
    invalidateAll(Set.of(key), random);
  }

  /** A cache with atomic calls. */
  interface Atomic {

    /** Replaces the value by a function of it, or returns false and changes nothing. */
    boolean update(int key, Function<@Nullable String, String> function, RandomGenerator random);
  }
}
