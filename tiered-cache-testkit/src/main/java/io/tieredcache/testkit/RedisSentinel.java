package io.tieredcache.testkit;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A Redis primary and its replicas, watched by three sentinels that suspect it after 1.5 s. */
public final class RedisSentinel implements AutoCloseable {
  private static final String NAME = "primary";
  private static final int SENTINELS = 3;

  private final List<RedisServer> nodes = new ArrayList<>();
  private final List<RedisServer> sentinels = new ArrayList<>();

  private RedisSentinel() {}

  /** Starts a group with one replica. */
  public static RedisSentinel start() {
    return start(1);
  }

  /** Starts a group whose primary and replicas have these lines of {@code redis.conf}. */
  public static RedisSentinel start(int replicas, String... config) {
    RedisSentinel group = new RedisSentinel();
    try {
      group.startNodes(replicas, config);
      group.startSentinels();
      return group;
    } catch (RuntimeException e) {
      group.close();
      throw e;
    }
  }

  /** Returns the name under which the sentinels know the primary. */
  public String masterName() {
    return NAME;
  }

  /** Returns the sentinels' {@code redis://} addresses. */
  public List<String> sentinelUris() {
    return sentinels.stream().map(RedisServer::uri).toList();
  }

  /** Returns the sentinels. */
  public List<RedisServer> sentinels() {
    return List.copyOf(sentinels);
  }

  /** Returns the primary and the replicas, dead or alive, in the order in which they started. */
  public List<RedisServer> nodes() {
    return List.copyOf(nodes);
  }

  /** Returns the node that the first running sentinel names as the primary. */
  public RedisServer primary() {
    return primaryNamedBy(Replication.running(sentinels).get(0));
  }

  /** Returns the running nodes that follow the primary. */
  public List<RedisServer> replicas() {
    return Replication.replicasOf(primary(), nodes);
  }

  /**
   * Stops replication, so that the next failover loses every write from here on. Fail over within
   * 15 seconds: Sentinel does not promote a replica that has been cut off for longer.
   */
  public void cutReplication() {
    replicas().forEach(Replication::cut);
  }

  /** Ends a cut. {@link #failover()} and {@link #killPrimary()} do so themselves. */
  public void restoreReplication() {
    Replication.restore(nodes);
  }

  /** Waits until every running node follows the primary and has all its writes so far. */
  public void awaitReplication() {
    RedisServer primary = primary();
    for (RedisServer node : Replication.running(nodes)) {
      if (node != primary) {
        Replication.awaitCaughtUp(node, primary);
      }
    }
  }

  /**
   * Has Sentinel promote a replica while the primary lives, and returns the new primary. As in
   * production, the former one takes writes for several more seconds, until Sentinel demotes it.
   */
  public RedisServer failover() {
    RedisServer former = primary();
    awaitRolesKnown();
    Blocking.until("Sentinel to replace " + former, () -> driveFailover(former));
    return awaitSuccessorOf(former);
  }

  /** Kills the primary, waits for a replica's promotion, and returns the dead node. */
  public RedisServer killPrimary() {
    RedisServer former = primary();
    former.kill();
    awaitSuccessorOf(former);
    return former;
  }

  /** Waits until all running sentinels name the same other primary, and returns it. */
  public RedisServer awaitSuccessorOf(RedisServer former) {
    Blocking.until(
        "the sentinels to replace " + former,
        () -> {
          var named = Replication.running(sentinels).stream().map(this::primaryNamedBy).toList();
          return !named.contains(former) && named.stream().distinct().count() == 1;
        });
    restoreReplication();
    return primary();
  }

  /** Restarts a node and waits until it has rejoined, which takes a former primary 10 to 20 s. */
  public void restart(RedisServer node) {
    node.restart();
    Replication.restore(List.of(node));
    awaitReplication();
    awaitRolesKnown();
  }

  /** Kills every process of the group. */
  @Override
  public void close() {
    sentinels.forEach(RedisServer::close);
    nodes.forEach(RedisServer::close);
  }

  private void startNodes(int replicas, String... config) {
    RedisServer primary = RedisServer.start(config);
    nodes.add(primary);
    for (int i = 0; i < replicas; i++) {
      List<String> lines = new ArrayList<>(List.of(config));
      lines.add("replicaof " + Ports.HOST + " " + primary.port());
      RedisServer replica = RedisServer.start(lines.toArray(String[]::new));
      nodes.add(replica);
      Replication.awaitCaughtUp(replica, primary);
    }
  }

  private void startSentinels() {
    for (int i = 0; i < SENTINELS; i++) {
      sentinels.add(
          RedisServer.startSentinel(
              "sentinel monitor " + NAME + " " + Ports.HOST + " " + nodes.get(0).port() + " 2",
              "sentinel down-after-milliseconds " + NAME + " 1500",
              "sentinel failover-timeout " + NAME + " 5000"));
    }
    String everyone = "slaves=" + (nodes.size() - 1) + ",sentinels=" + SENTINELS;
    for (RedisServer sentinel : sentinels) {
      Blocking.until(
          sentinel + " to find the group", () -> sentinel.text("INFO").contains(everyone));
    }
  }

  /** A sentinel that still takes a replica for a stray primary would undo its promotion. */
  private void awaitRolesKnown() {
    for (RedisServer sentinel : Replication.running(sentinels)) {
      Blocking.until(
          sentinel + " to see each replica as one",
          () ->
              list(sentinel.command("SENTINEL", "REPLICAS", NAME)).stream()
                  .allMatch(
                      replica ->
                          field(replica, "role-reported").equals("slave")
                              || field(replica, "flags").contains("s_down")));
    }
  }

  /** Returns whether the primary was replaced; if not, asks again unless a failover is running. */
  private boolean driveFailover(RedisServer former) {
    RedisServer sentinel = Replication.running(sentinels).get(0);
    Object primary = sentinel.command("SENTINEL", "MASTER", NAME);
    if (Integer.parseInt(field(primary, "port")) != former.port()) {
      return true;
    }
    if (!field(primary, "flags").contains("failover_in_progress")) {
      try {
        sentinel.command("SENTINEL", "FAILOVER", NAME);
      } catch (RedisServer.ErrorReply expected) {
        // No replica is fit yet.
      }
    }
    return false;
  }

  private static String field(@Nullable Object pairs, String name) {
    return (String) list(pairs).get(list(pairs).indexOf(name) + 1);
  }

  private static List<?> list(@Nullable Object reply) {
    return (List<?>) Objects.requireNonNull(reply);
  }

  private RedisServer primaryNamedBy(RedisServer sentinel) {
    Object address = sentinel.command("SENTINEL", "GET-MASTER-ADDR-BY-NAME", NAME);
    int port = Integer.parseInt((String) list(address).get(1));
    return nodes.stream().filter(node -> node.port() == port).findFirst().orElseThrow();
  }
}
