package io.tieredcache.benchmarks.chaos;

import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.testkit.RedisServer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Two sites with a Redis each, and one topic. The node in the last slot is alone in its site. */
final class TwoSitesDeployment implements Deployment {
  private static final int WEST_SLOT = Fleet.SLOTS - 1;

  private final SingleDeployment east =
      new SingleDeployment(Fleet.EVERY_SLOT.subList(0, WEST_SLOT));
  private final SingleDeployment west = new SingleDeployment(List.of(WEST_SLOT));

  TwoSitesDeployment(History history) {
    history.begin(Kind.OTHER_PRIMARY, WEST_SLOT);
  }

  @Override
  public List<RedisServer> seeds(int slot) {
    return (slot == WEST_SLOT ? west : east).servers();
  }

  @Override
  public List<RedisServer> servers() {
    return Stream.concat(east.servers().stream(), west.servers().stream()).toList();
  }

  @Override
  public List<RedisServer> primaries() {
    return servers();
  }

  @Override
  public List<Fault> faults() {
    List<Fault> faults = new ArrayList<>();
    for (int i = 0; i < east.faults().size(); i++) {
      faults.add(in("west", west.faults().get(i)));
      faults.add(in("east", east.faults().get(i)));
    }
    return faults;
  }

  private static Fault in(String site, Fault fault) {
    return new Fault(fault.name() + " in the " + site, fault.script());
  }

  @Override
  public void close() {
    try (west) {
      east.close();
    }
  }
}
