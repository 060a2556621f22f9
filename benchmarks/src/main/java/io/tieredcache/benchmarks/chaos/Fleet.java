package io.tieredcache.benchmarks.chaos;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import io.tieredcache.testkit.ChildJvm;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The nodes of a run, one in each slot. All but slot 0 talk to the servers through links of their
 * own. A restarted node has a new id and the same slot.
 */
final class Fleet implements AutoCloseable {
  static final int SLOTS = 3;
  static final List<Integer> EVERY_SLOT = IntStream.range(0, SLOTS).boxed().toList();

  /** Stands for the outside producer where a node's id is expected. Its slot follows the nodes'. */
  static final int OUTSIDE = -2;

  final MessageFault messages;

  private final Plan plan;
  private final Path directory;
  private final Deployment redis;
  private final @Nullable KafkaServer kafka;
  private final List<Map<Integer, Link>> redisLinks = new ArrayList<>();
  private final List<ChildJvm> nodes = new CopyOnWriteArrayList<>();
  private final int[] ids = new int[SLOTS];

  Fleet(Plan plan, Path directory, Deployment redis, @Nullable KafkaServer kafka) {
    this.plan = plan;
    this.directory = directory;
    this.redis = redis;
    this.kafka = kafka;
    messages = new MessageFault(plan.seed());
    for (int slot = 0; slot < SLOTS; slot++) {
      redisLinks.add(redis.openLinks(slot));
      redisLinks(slot).forEach(link -> link.filterReplies(messages::newFilter));
      ids[slot] = slot;
      nodes.add(spawn(slot));
    }
  }

  static int slotOf(int node) {
    return node == OUTSIDE ? SLOTS : node % SLOTS;
  }

  ChildJvm node(int slot) {
    return nodes.get(slot);
  }

  List<Link> redisLinks(int slot) {
    return List.copyOf(redisLinks.get(slot).values());
  }

  Link kafkaLink(int slot) {
    return requireNonNull(kafka).link(slot - 1);
  }

  void tell(int slot, String command) {
    checkDone(node(slot).ask(command));
  }

  void tellAll(String command) {
    nodes.forEach(node -> node.send(command));
    nodes.forEach(node -> checkDone(node.receive()));
  }

  private static void checkDone(String reply) {
    checkState(reply.equals(NodeMain.DONE), "A node said: %s", reply);
  }

  /** Kills a node and starts its successor. The origin then releases the dead one's locks. */
  void replace(int slot, History history, Origin origin) {
    int dead = ids[slot];
    checkState(node(slot).isAlive(), "Node %s died by itself: %s", dead, node(slot).errors());
    int id = history.begin(Kind.DEAD, dead);
    node(slot).close();
    ids[slot] += SLOTS;
    nodes.set(slot, spawn(slot));
    tell(slot, "start");
    history.end(id, Outcome.OK);
    for (int key = 0; key < KeyRange.KEYS; key++) {
      origin.unlock(key, dead);
    }
  }

  /** Kills a node that shares its site, for good, between the database's commit and the cache's. */
  void killInCommits(History history) {
    int slot = 1;
    tell(slot, "hang");
    history.begin(Kind.DEAD, ids[slot]);
    nodes.remove(slot).close();
  }

  private ChildJvm spawn(int slot) {
    List<String> args = new ArrayList<>();
    args.add("--directory=" + directory);
    args.add("--product=" + plan.product());
    args.add("--topology=" + plan.topology().name());
    args.add("--node=" + ids[slot]);
    args.add("--seed=" + plan.seed());
    args.add("--rate=" + plan.callsPerSecond() / SLOTS);
    args.add("--purpose=" + plan.purpose());
    if (kafka != null) {
      args.add("--kafka=" + (slot == 0 ? kafka.bootstrapServers() : kafkaLink(slot).address()));
    }
    for (RedisServer seed : redis.seeds(slot)) {
      args.add("--redis=" + seed.port());
    }
    redisLinks.get(slot).forEach((port, link) -> args.add("--link=" + port + "=" + link.port()));

    List<String> options = new ArrayList<>(ChildJvm.QUICK_START);
    String logger = "-Dorg.slf4j.simpleLogger.";
    options.add(logger + "logFile=" + directory.resolve("node-" + ids[slot] + ".log"));
    options.add(logger + "showDateTime=true");
    options.add(logger + "dateTimeFormat=HH:mm:ss.SSS");
    options.add(logger + "log.org.apache.kafka=error");
    return ChildJvm.start(options, NodeMain.class, args.toArray(String[]::new));
  }

  @Override
  public void close() {
    nodes.forEach(ChildJvm::close);
    redisLinks.forEach(links -> links.values().forEach(Link::close));
  }
}
