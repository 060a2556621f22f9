package io.tieredcache.benchmarks.chaos;

import java.util.Locale;

/** The ways to deploy Redis. */
enum Topology {
  SINGLE,
  SENTINEL,
  CLUSTER,
  /** A primary and a replica behind one address, such as a Kubernetes Service. */
  ONE_ADDRESS,
  TWO_SITES,
  /** A single server that runs short of memory. */
  EVICTING;

  Deployment start(History history) {
    return switch (this) {
      case SINGLE -> new SingleDeployment(Fleet.EVERY_SLOT);
      case SENTINEL -> new SentinelDeployment();
      case CLUSTER -> new ClusterDeployment();
      case ONE_ADDRESS -> new OneAddressDeployment();
      case TWO_SITES -> new TwoSitesDeployment(history);
      case EVICTING -> new EvictingDeployment();
    };
  }

  /** Returns the name on the command line, such as {@code two-sites}. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
