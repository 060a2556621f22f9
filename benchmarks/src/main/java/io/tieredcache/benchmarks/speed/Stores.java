package io.tieredcache.benchmarks.speed;

import io.tieredcache.benchmarks.peers.Store;
import java.util.List;

/** One contender behind one interface, such as Redisson behind JCache. */
public interface Stores {
  /** Starts a node, and returns its caches in the order of {@link Shape#cacheNames()}. */
  <K> List<? extends Store<K, String>> open(Trial trial, Shape<K> shape);
}
