package io.tieredcache.benchmarks.chaos;

import io.tieredcache.benchmarks.peers.Product;
import java.time.Duration;

/** What one run is to do. */
record Plan(
    Product product,
    Topology topology,
    boolean withKafka,
    Purpose purpose,
    long seed,
    Duration duration,
    int callsPerSecond) {

  String title() {
    return topology + (withKafka ? "" : " without Kafka");
  }

  enum Purpose {
    /** Every fault. */
    CHECK,
    /** Every fault, but only one slot's nodes are killed, and the others are measured. */
    SOAK,
    /** Only faults that mean the same to a cache without Kafka: links to Redis are cut. */
    COMPARE
  }
}
