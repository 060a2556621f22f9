package io.tieredcache;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The answer to a read.
 *
 * @param value the value, or null if there is none
 * @param source what gave the answer
 * @param age how long ago the value was stored; zero if it was not
 * @param <V> the type of values
 */
public record Lookup<V>(@Nullable V value, Source source, Duration age) {

  /** What gave an answer. */
  public enum Source {
    /** A fresh entry in this JVM. */
    L1,
    /** A fresh record in Redis. */
    L2,
    /** An entry past its deadline, or one that a cut-off node cannot confirm. */
    BACKUP,
    /** A loader on this node. */
    ORIGIN,
    /** The cache's fallback, after a load failed. */
    FALLBACK,
    /** The key validator or the Bloom guard, which rejected the key. */
    GUARD,
    /** Nothing: no tier within reach holds the key, and no load was asked for. */
    NONE
  }
}
