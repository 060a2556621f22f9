package io.tieredcache.benchmarks.peers;

import java.time.Duration;

/** One application instance of a {@link Product}, with its own connections and L1. */
public interface Node extends AutoCloseable {
  /** The time to live of every entry: longer than any run. */
  Duration TIME_TO_LIVE = Duration.ofHours(1);

  /** Builds a cache whose L1 holds at most {@code localSize} entries. */
  <K, V> Subject<K, V> cache(String name, Class<K> keyType, Class<V> valueType, int localSize);

  @Override
  void close();
}
