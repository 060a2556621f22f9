package io.tieredcache.benchmarks.chaos;

import static com.google.common.base.Preconditions.checkState;
import static io.tieredcache.benchmarks.chaos.Entry.ALL;
import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;

/**
 * A primary and a replica behind one address. Each node's link stands for that address. When it
 * moves, open sockets stay where they are, and no client is told.
 */
final class OneAddressDeployment implements Deployment {
  private static final Duration PATIENCE = Duration.ofSeconds(60);
  private static final String SYNC_AT_ONCE = "repl-diskless-sync-delay 0";

  private final List<RedisServer> servers =
      List.of(RedisServer.start(SYNC_AT_ONCE), RedisServer.start(SYNC_AT_ONCE));
  private final Map<Integer, Link> addresses = new HashMap<>();
  private volatile RedisServer primary = servers.get(0);

  OneAddressDeployment() {
    demote(replica());
    awaitReplica();
  }

  @Override
  public List<RedisServer> seeds(int slot) {
    return List.of(servers.get(0));
  }

  @Override
  public Map<Integer, Link> openLinks(int slot) {
    Link address = Link.to(primary);
    addresses.put(slot, address);
    return Map.of(servers.get(0).port(), address);
  }

  @Override
  public List<RedisServer> servers() {
    return servers;
  }

  @Override
  public List<RedisServer> primaries() {
    return List.of(primary);
  }

  @Override
  public List<Fault> faults() {
    return List.of(
        new Fault("split the brain, and fail back", incident -> split(incident, true)),
        new Fault("fail over under open sockets", this::failOver),
        new Fault("split the brain, and keep the successor", incident -> split(incident, false)),
        new Fault("fail over and back under open sockets", this::failOverAndBack));
  }

  private void failOver(Incident incident) {
    awaitReplica();
    RedisServer former = primary;
    incident.during(
        Kind.REDIS_GONE,
        ALL,
        () -> former.command("FAILOVER"),
        () -> await(() -> former.info("master_failover_state").equals("no-failover")),
        () -> moveAddressTo(replica()));
  }

  private void failOverAndBack(Incident incident) {
    failOver(incident);
    incident.pause(incident.random().nextInt(2_500));
    failOver(incident);
  }

  /**
   * The victim stays on a deposed primary that takes its writes, for longer than any timer runs.
   */
  private void split(Incident incident, boolean failBack) {
    RedisServer former = primary;
    Runnable twoPrimaries =
        () ->
            incident.during(
                Kind.OTHER_PRIMARY,
                incident.victim(),
                () -> promoteReplicaWithoutVictim(incident),
                () -> incident.pause(incident.random().nextInt(6_000, 8_000)),
                () ->
                    incident.during(
                        Kind.REDIS_GONE,
                        ALL,
                        () -> moveAddressTo(failBack ? former : primary),
                        () -> demote(replica())));
    incident.during(Kind.TAIL_AT_RISK, ALL, this::awaitReplica, twoPrimaries);
  }

  private void promoteReplicaWithoutVictim(Incident incident) {
    RedisServer successor = replica();
    List<Integer> others =
        Fleet.EVERY_SLOT.stream().filter(slot -> slot != incident.victim()).toList();
    incident.during(
        Kind.REDIS_GONE,
        others,
        () -> successor.command("REPLICAOF", "NO", "ONE"),
        () -> others.forEach(slot -> addressOf(slot).redirect(successor.port())));
    primary = successor;
  }

  private Link addressOf(int slot) {
    return requireNonNull(addresses.get(slot));
  }

  private void moveAddressTo(RedisServer server) {
    primary = server;
    addresses.values().forEach(address -> address.moveNewConnectionsTo(server.port()));
  }

  private RedisServer replica() {
    return servers.get(1 - servers.indexOf(primary));
  }

  private void demote(RedisServer server) {
    server.command("REPLICAOF", Addresses.HOST, Integer.toString(primary.port()));
  }

  /** Waits until the replica has all that the primary holds now. */
  private void awaitReplica() {
    await(() -> replica().info("master_link_status").equals("up"));
    long offset = offsetOf(primary);
    await(() -> offsetOf(replica()) >= offset);
    await(() -> primary.info("slave0").contains("state=online"));
  }

  private static long offsetOf(RedisServer server) {
    return Long.parseLong(server.info("master_repl_offset"));
  }

  private static void await(BooleanSupplier condition) {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!condition.getAsBoolean()) {
      checkState(System.nanoTime() - deadline < 0, "Replication took over %s", PATIENCE);
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(20));
    }
  }

  @Override
  public void close() {
    servers.forEach(RedisServer::close);
  }
}
