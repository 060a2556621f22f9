package io.tieredcache.benchmarks.chaos;

import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The running Redis servers of one topology. */
interface Deployment extends AutoCloseable {

  /** Returns the servers that the node in a slot is told of. */
  List<RedisServer> seeds(int slot);

  /**
   * Opens the links by which the node in a slot reaches Redis, each under the port that it stands
   * for. Slot 0 is never cut off, and so usually needs none. The caller closes them.
   */
  default Map<Integer, Link> openLinks(int slot) {
    Map<Integer, Link> links = new LinkedHashMap<>();
    if (slot > 0) {
      servers().forEach(server -> links.put(server.port(), Link.to(server)));
    }
    return links;
  }

  /** Returns the servers that hold data. */
  List<RedisServer> servers();

  List<RedisServer> primaries();

  /** Returns the faults that are particular to the topology, the hardest first. */
  List<Fault> faults();

  @Override
  void close();
}
