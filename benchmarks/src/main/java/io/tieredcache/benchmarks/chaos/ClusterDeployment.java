package io.tieredcache.benchmarks.chaos;

import static io.tieredcache.benchmarks.chaos.Entry.ALL;

import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.testkit.RedisCluster;
import io.tieredcache.testkit.RedisServer;
import java.util.List;

/** Three primaries with a replica each. */
final class ClusterDeployment implements Deployment {
  private final RedisCluster cluster = RedisCluster.startWithReplicas();

  @Override
  public List<RedisServer> seeds(int slot) {
    return servers();
  }

  @Override
  public List<RedisServer> servers() {
    return cluster.nodes();
  }

  @Override
  public List<RedisServer> primaries() {
    return cluster.primaries();
  }

  @Override
  public List<Fault> faults() {
    return List.of(
        new Fault("kill the primary, losing its tail", this::killPrimary),
        new Fault("migrate a slot", this::migrateSlot),
        new Fault("fail over while the primary lives", this::failOver));
  }

  private void killPrimary(Incident incident) {
    RedisServer former = incident.anyOf(primaries());
    incident.during(
        Kind.TAIL_AT_RISK,
        ALL,
        cluster::awaitReplication,
        () -> cluster.cutReplication(former),
        incident::hold,
        () -> incident.during(Kind.REDIS_GONE, ALL, () -> cluster.killPrimary(former)));
    cluster.restart(former);
  }

  private void failOver(Incident incident) {
    RedisServer former = incident.anyOf(primaries());
    incident.during(Kind.REDIS_GONE, ALL, () -> cluster.failover(former));
  }

  /** Redis refuses scripts on a slot whose keys are on two servers, so that is an outage too. */
  private void migrateSlot(Incident incident) {
    RedisServer source = incident.anyOf(primaries());
    RedisServer target = incident.anyOf(primaries().stream().filter(p -> p != source).toList());
    if (source.command("RANDOMKEY") instanceof String key) {
      int slot = cluster.slotOf(key);
      incident.during(
          Kind.REDIS_SILENT, ALL, () -> cluster.migrateSlot(slot, target, incident::hold));
    }
  }

  @Override
  public void close() {
    cluster.close();
  }
}
