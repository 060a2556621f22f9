package io.tieredcache.benchmarks.chaos;

import static io.tieredcache.benchmarks.chaos.Entry.ALL;

import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.testkit.RedisSentinel;
import io.tieredcache.testkit.RedisServer;
import java.util.List;

/** A primary and a replica under three sentinels. */
final class SentinelDeployment implements Deployment {
  /** Clients ask the sentinels once a second, and until then use the former primary. */
  private static final long DISCOVERY_MILLIS = 2_000;

  private final RedisSentinel group = RedisSentinel.start();

  @Override
  public List<RedisServer> seeds(int slot) {
    return group.sentinels();
  }

  @Override
  public List<RedisServer> servers() {
    return group.nodes();
  }

  @Override
  public List<RedisServer> primaries() {
    return List.of(group.primary());
  }

  @Override
  public List<Fault> faults() {
    return List.of(
        new Fault("kill the primary, losing its tail", this::killPrimary),
        new Fault("fail over while the primary lives", this::failOver));
  }

  private void killPrimary(Incident incident) {
    RedisServer former = group.primary();
    incident.during(
        Kind.TAIL_AT_RISK,
        ALL,
        group::awaitReplication,
        group::cutReplication,
        incident::hold,
        () -> incident.during(Kind.REDIS_GONE, ALL, group::killPrimary));
    incident.pause(DISCOVERY_MILLIS);
    group.restart(former);
  }

  private void failOver(Incident incident) {
    incident.during(
        Kind.TAIL_AT_RISK,
        ALL,
        group::awaitReplication,
        () ->
            incident.during(
                Kind.REDIS_GONE, ALL, group::failover, () -> incident.pause(DISCOVERY_MILLIS)));
    group.awaitReplication();
  }

  @Override
  public void close() {
    group.close();
  }
}
