package io.tieredcache.benchmarks.speed;

import java.util.List;

/**
 * A group of rows. Each contender runs its share of them, in order, in a JVM of its own.
 *
 * <pre>{@code
 * Row.named("put-64", "put, 64 callers")
 *     .ours(trial -> puts(trial, ourCache(trial.manager())))
 *     .peer("redisson", trial -> puts(trial, redissonCache(trial)));
 *
 * Measurement puts(Trial trial, Cache<String, String> cache) {
 *   return trial.drive(64, call -> cache.put("key" + call % 10_000, "value"));
 * }
 * }</pre>
 */
public interface Suite {

  /** Returns the word before the slash in the ids of the rows, such as {@code jcache}. */
  String name();

  /** Returns the heading of the suite's table. */
  String title();

  /** Describes the rows. Every JVM calls this, so it must start nothing. */
  List<Row> rows();
}
