package io.tieredcache.benchmarks.chaos;

import io.tieredcache.ManagerBuilder;
import java.util.List;
import java.util.Map;
import org.redisson.config.Config;
import org.redisson.config.ReadMode;
import org.redisson.config.SubscriptionMode;
import org.redisson.misc.RedisURI;

/**
 * How one node reaches the servers.
 *
 * @param seeds the ports of the single server, the sentinels or the cluster's nodes
 * @param links for a Redis port, the port of the link that this node must take instead
 * @param kafka the bootstrap servers, or empty in a run without Kafka
 */
record Addresses(
    Topology topology, List<Integer> seeds, Map<Integer, Integer> links, String kafka) {
  static final String HOST = "127.0.0.1";
  static final String SENTINEL_GROUP = "primary";

  /** Redisson's default of five seconds would be most of a run. */
  private static final int CLUSTER_SCAN_MILLIS = 1_000;

  /** Returns the port of the single server. */
  int port() {
    return route(seeds.get(0));
  }

  ManagerBuilder connect(ManagerBuilder builder) {
    if (topology != Topology.SENTINEL && topology != Topology.CLUSTER) {
      return builder.redis(uriOf(port()));
    }
    Config config = new Config().setThreads(1).setNettyThreads(1);
    String[] uris = seeds.stream().map(Addresses::uriOf).toArray(String[]::new);
    var servers =
        topology == Topology.SENTINEL
            ? config
                .useSentinelServers()
                .setMasterName(SENTINEL_GROUP)
                .addSentinelAddress(uris)
                .setNatMapper(this::route)
            : config
                .useClusterServers()
                .setScanInterval(CLUSTER_SCAN_MILLIS)
                .addNodeAddress(uris)
                .setNatMapper(this::route);
    // Each connection through a link costs four threads.
    servers.setReadMode(ReadMode.MASTER);
    servers.setSubscriptionMode(SubscriptionMode.MASTER);
    servers.setSubscriptionConnectionMinimumIdleSize(0);
    servers.setMasterConnectionMinimumIdleSize(2);
    servers.setMasterConnectionPoolSize(16);
    return builder.redis(config);
  }

  private RedisURI route(RedisURI uri) {
    return new RedisURI(uriOf(route(uri.getPort())));
  }

  private int route(int port) {
    return links.getOrDefault(port, port);
  }

  static String uriOf(int port) {
    return "redis://" + HOST + ":" + port;
  }
}
