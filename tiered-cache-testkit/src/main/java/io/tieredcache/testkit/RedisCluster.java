package io.tieredcache.testkit;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A Redis Cluster of three primaries, whose nodes suspect each other after two seconds. */
public final class RedisCluster implements AutoCloseable {
  private static final int PRIMARIES = 3;
  private static final int SLOTS = 16_384;
  private static final List<String> CONFIG =
      List.of(
          "cluster-enabled yes",
          "cluster-node-timeout 2000",
          "cluster-replica-validity-factor 0",
          "cluster-migration-barrier 99");

  private final List<RedisServer> nodes = new ArrayList<>();

  private RedisCluster() {}

  /** Starts three primaries with these lines of {@code redis.conf}. */
  public static RedisCluster start(String... config) {
    return start(PRIMARIES, config);
  }

  private static RedisCluster start(int size, String[] config) {
    RedisCluster cluster = new RedisCluster();
    String[] lines = Stream.concat(CONFIG.stream(), Stream.of(config)).toArray(String[]::new);
    try {
      while (cluster.nodes.size() < size) {
        cluster.nodes.add(RedisServer.start(lines));
      }
      cluster.form();
      return cluster;
    } catch (RuntimeException e) {
      cluster.close();
      throw e;
    }
  }

  /** Starts three primaries with a replica each. */
  public static RedisCluster startWithReplicas(String... config) {
    return start(2 * PRIMARIES, config);
  }

  /** Returns the {@code redis://} addresses of all nodes. */
  public List<String> uris() {
    return nodes.stream().map(RedisServer::uri).toList();
  }

  /** Returns all nodes, dead or alive; the first three began as the primaries. */
  public List<RedisServer> nodes() {
    return List.copyOf(nodes);
  }

  /** Returns the running primaries. */
  public List<RedisServer> primaries() {
    return running().stream().filter(Replication::isPrimary).toList();
  }

  /** Returns the running replica of a primary. */
  public RedisServer replicaOf(RedisServer primary) {
    return Replication.replicasOf(primary, nodes).stream()
        .findFirst()
        .orElseThrow(() -> new IllegalStateException(primary + " has no running replica"));
  }

  /** Returns a key's hash slot. */
  public int slotOf(String key) {
    return Integer.parseInt(running().get(0).text("CLUSTER", "KEYSLOT", key));
  }

  /** Returns the primary that serves a slot. */
  public RedisServer primaryOf(int slot) {
    return owners(running().get(0)).stream()
        .filter(range -> range.first() <= slot && slot <= range.last())
        .flatMap(range -> nodes.stream().filter(node -> node.port() == range.port()))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("No node serves slot " + slot));
  }

  /** Stops a primary's replication, so that {@link #killPrimary} loses its writes from here on. */
  public void cutReplication(RedisServer primary) {
    Replication.cut(replicaOf(primary));
  }

  /** Ends every cut. {@link #failover} and {@link #killPrimary} do so themselves. */
  public void restoreReplication() {
    Replication.restore(nodes);
  }

  /** Waits until every running replica has all the writes so far of its running primary. */
  public void awaitReplication() {
    for (RedisServer primary : primaries()) {
      for (RedisServer replica : Replication.replicasOf(primary, nodes)) {
        Replication.awaitCaughtUp(replica, primary);
      }
    }
  }

  /** Swaps a primary with its replica, losing no write, and returns the new primary. */
  public RedisServer failover(RedisServer primary) {
    RedisServer replica = replicaOf(primary);
    restoreReplication();
    Replication.awaitCaughtUp(replica, primary);
    replica.command("CLUSTER", "FAILOVER");
    awaitPromotion(replica);
    Replication.awaitCaughtUp(primary, replica);
    return replica;
  }

  /** Kills a primary, waits for its replica's promotion, and returns the new primary. */
  public RedisServer killPrimary(RedisServer primary) {
    RedisServer replica = replicaOf(primary);
    primary.kill();
    awaitPromotion(replica);
    restoreReplication();
    return replica;
  }

  /** Restarts a node and waits until it has rejoined; a replaced primary returns as a replica. */
  public void restart(RedisServer node) {
    node.restart();
    awaitAgreement();
    awaitReplication();
  }

  /** Moves a slot and its keys to another primary. */
  public void migrateSlot(int slot, RedisServer target) {
    migrateSlot(slot, target, () -> {});
  }

  /**
   * Moves a slot, and runs {@code halfWay} once half of its keys have moved, while clients get
   * {@code ASK} and {@code TRYAGAIN} replies.
   */
  public void migrateSlot(int slot, RedisServer target, Runnable halfWay) {
    RedisServer source = primaryOf(slot);
    if (source == target) {
      throw new IllegalArgumentException(target + " already serves slot " + slot);
    }
    String number = Integer.toString(slot);
    String targetId = id(target);
    target.command("CLUSTER", "SETSLOT", number, "IMPORTING", id(source));
    source.command("CLUSTER", "SETSLOT", number, "MIGRATING", targetId);
    int keys = Integer.parseInt(source.text("CLUSTER", "COUNTKEYSINSLOT", number));
    moveKeys(source, target, number, (keys + 1) / 2);
    try {
      halfWay.run();
    } finally {
      Blocking.until(
          "slot " + slot + " to empty", () -> moveKeys(source, target, number, 10_000) == 0);
      target.command("CLUSTER", "SETSLOT", number, "NODE", targetId);
      primaries().forEach(node -> node.command("CLUSTER", "SETSLOT", number, "NODE", targetId));
      awaitAgreement();
    }
  }

  /** Kills every node. */
  @Override
  public void close() {
    nodes.forEach(RedisServer::close);
  }

  private void form() {
    for (int i = 0; i < nodes.size(); i++) {
      nodes.get(i).command("CLUSTER", "SET-CONFIG-EPOCH", Integer.toString(i + 1));
    }
    for (int i = 0; i < PRIMARIES; i++) {
      Stream<String> slots =
          IntStream.range(i * SLOTS / PRIMARIES, (i + 1) * SLOTS / PRIMARIES)
              .mapToObj(Integer::toString);
      nodes
          .get(i)
          .command(Stream.concat(Stream.of("CLUSTER", "ADDSLOTS"), slots).toArray(String[]::new));
    }
    for (int i = 0; i < nodes.size(); i++) {
      for (RedisServer other : nodes.subList(0, i)) {
        nodes.get(i).command("CLUSTER", "MEET", Ports.HOST, Integer.toString(other.port()));
      }
    }
    awaitAgreement();
    for (int i = PRIMARIES; i < nodes.size(); i++) {
      nodes.get(i).command("CLUSTER", "REPLICATE", id(nodes.get(i - PRIMARIES)));
    }
    // A node votes only for a replica that it knows to be one.
    for (RedisServer node : nodes) {
      Blocking.until(
          node + " to know the replicas",
          () ->
              node.text("CLUSTER", "NODES").lines().filter(line -> line.contains("slave")).count()
                  == nodes.size() - PRIMARIES);
    }
    awaitReplication();
  }

  private static int moveKeys(RedisServer source, RedisServer target, String slot, int limit) {
    byte[][] query = Resp.encode("CLUSTER", "GETKEYSINSLOT", slot, Integer.toString(limit));
    List<?> keys = (List<?>) Objects.requireNonNull(source.binaryCommand(query));
    if (!keys.isEmpty()) {
      String port = Integer.toString(target.port());
      byte[][] migrate = Resp.encode("MIGRATE", Ports.HOST, port, "", "0", "20000", "KEYS");
      source.binaryCommand(
          Stream.concat(Stream.of(migrate), keys.stream().map(byte[].class::cast))
              .toArray(byte[][]::new));
    }
    return keys.size();
  }

  private void awaitPromotion(RedisServer replica) {
    Blocking.until(replica + " to be promoted", () -> Replication.isPrimary(replica));
    awaitAgreement();
  }

  private void awaitAgreement() {
    Blocking.until(
        "the cluster to agree on its slots",
        () ->
            running().stream().allMatch(n -> n.text("CLUSTER", "INFO").contains("cluster_state:ok"))
                && running().stream().map(RedisCluster::owners).distinct().count() == 1);
  }

  private List<RedisServer> running() {
    return Replication.running(nodes);
  }

  private static String id(RedisServer node) {
    return node.text("CLUSTER", "MYID");
  }

  private static Set<SlotRange> owners(RedisServer witness) {
    Set<SlotRange> ranges = new HashSet<>();
    for (Object entry : (List<?>) Objects.requireNonNull(witness.command("CLUSTER", "SLOTS"))) {
      List<?> range = (List<?>) entry;
      long port = (Long) ((List<?>) range.get(2)).get(1);
      ranges.add(new SlotRange((Long) range.get(0), (Long) range.get(1), port));
    }
    return ranges;
  }

  private record SlotRange(long first, long last, long port) {}
}
