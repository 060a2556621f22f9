package io.tieredcache.benchmarks.chaos;

import io.tieredcache.testkit.RedisServer;
import java.util.List;

/** The running Redis servers of one topology. */
interface Deployment extends AutoCloseable {

  /** Returns the servers that a client is told of. */
  List<RedisServer> seeds();

  /** Returns the servers that hold data. */
  List<RedisServer> servers();

  List<RedisServer> primaries();

  /** Returns the faults that are particular to the topology. */
  List<Fault> faults();

  @Override
  void close();
}
