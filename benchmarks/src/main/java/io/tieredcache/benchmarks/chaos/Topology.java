package io.tieredcache.benchmarks.chaos;

/** The ways to deploy Redis. */
enum Topology {
  SINGLE,
  SENTINEL,
  CLUSTER;

  Deployment start() {
    return switch (this) {
      case SINGLE -> new SingleDeployment();
      case SENTINEL -> new SentinelDeployment();
      case CLUSTER -> new ClusterDeployment();
    };
  }
}
