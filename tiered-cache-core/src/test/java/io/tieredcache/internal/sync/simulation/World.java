package io.tieredcache.internal.sync.simulation;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** A whole deployment: the database, the sites' servers, the topic and the live nodes. */
final class World {
  /** Covers the longest chain of timeouts that can be under way when the last fault ends. */
  private static final int RECOVERY_MILLIS = 12_000;

  /** By then, the nodes have published every change that its writer did not. */
  private static final int RELAY_MILLIS = 10_500;

  final Scheduler scheduler;
  final Shape shape;
  final Database database = new Database();
  final FakeTopic topic = new FakeTopic(this);
  final Judge judge = new Judge(this);
  final List<Site> sites = new ArrayList<>();
  final List<SimulatedNode> nodes = new ArrayList<>();

  /** Whether the nodes read the {@link TaggedPage}. */
  boolean usesTag;

  private int lastId;

  World(Scheduler scheduler, Shape shape) {
    this.scheduler = scheduler;
    this.shape = shape;
    scheduler.log(shape::toString);
    shape.shards().forEach(shards -> sites.add(new Site(this, shards)));
    for (int node = 0; node < shape.nodes(); node++) {
      addNode(sites.get(node % sites.size())).start();
    }
  }

  int nextId() {
    return ++lastId;
  }

  /** Returns a node that has yet to be started. */
  SimulatedNode addNode(Site site) {
    SimulatedNode node = new SimulatedNode(this, site, site.primaries());
    scheduler.log(() -> node + " starts on " + site.primaries());
    nodes.add(node);
    return node;
  }

  /** Makes a copy the shard's primary. Nodes stay with the old one until they are moved. */
  @CanIgnoreReturnValue
  FakeRedis promote(Site.Shard shard, FakeRedis snapshot) {
    FakeRedis successor = snapshot.copy();
    scheduler.log(() -> "%s succeeds %s from %s".formatted(successor, shard.primary(), snapshot));
    shard.servers.add(successor);
    judge.excuseResets();
    return successor;
  }

  /** Commits a key, and tells the bus as a program outside the cache would. */
  void produce(int key) {
    if (shape.hasBus() && !database.wouldRace(1 << key, false)) {
      Commit commit = database.commit(1 << key, null);
      commit.endedAt = scheduler.now();
      scheduler.log(commit::toString);
      Change change = database.traced(Keys.invalidation(key), commit);
      topic.append(scheduler.between(0, 1), new Event(0, 0, 0, 0, List.of(change)));
    }
  }

  /** Commits a key as a script would, of which only the database's log tells. */
  void changeRow(int key) {
    if (!database.wouldRace(1 << key, false)) {
      Commit commit = database.commit(1 << key, null);
      commit.isStreamed = true;
      commit.endedAt = scheduler.now();
      scheduler.log(commit::toString);
      sites.forEach(site -> site.rows.append(commit));
    }
  }

  /** Ends all faults, and checks that the nodes recover by themselves and agree with the origin. */
  void healAndJudge() {
    scheduler.log(() -> "all faults end");
    for (SimulatedNode node : nodes) {
      node.channel.link.restore();
      node.channel.stallProducer(0);
      for (int shard = 0; shard < node.store.shards(); shard++) {
        FakeStore.Route route = node.store.routes.get(shard);
        route.link.restore();
        route.losesMessagesUntil = 0;
        route.moveTo(node.site.shards.get(shard).primary());
      }
    }
    awaitRest();
    if (shape.hasBus() && !database.commits.stream().allMatch(topic::tellsOf)) {
      scheduler.run(RELAY_MILLIS);
      awaitRest();
    }
    judge.expectEverything(true);
    nodes.forEach(node -> node.readAll(0));
    scheduler.run(50);
    nodes.forEach(judge::onRest);
    judge.expectEverything(false);
  }

  /** Stops a healthy site cleanly, for longer than the bus keeps events. That must cost nothing. */
  void restartAfterRetention() {
    if (sites.size() == 1) {
      judge.forbidResets();
      for (SimulatedNode node : List.copyOf(nodes)) {
        node.put(scheduler.between(0, Keys.TAG - 1));
        scheduler.runUntil(() -> node.openCalls == 0, FakeStore.TIMEOUT_MILLIS);
        node.close();
      }
      topic.trim();
      addNode(sites.get(0)).start();
      nodes.get(0).readAll(0);
      scheduler.run(50);
    }
  }

  /** Waits until all nodes have been healthy and idle for as long as a change needs to spread. */
  void awaitRest() {
    long deadline = scheduler.now() + RECOVERY_MILLIS;
    for (int quietMillis = 0; quietMillis < 1_500; ) {
      scheduler.run(100);
      quietMillis = nodes.stream().allMatch(World::isAtRest) ? quietMillis + 100 : 0;
      if (quietMillis == 0 && scheduler.now() > deadline) {
        scheduler.fail(
            "recovery",
            nodes.stream()
                .filter(node -> !isAtRest(node))
                .map(
                    node ->
                        "%s has %d open calls and %s"
                            .formatted(node, node.openCalls, node.problems()))
                .collect(Collectors.joining("; ")));
      }
    }
  }

  private static boolean isAtRest(SimulatedNode node) {
    return node.jvm.isRunning()
        && node.openCalls == 0
        && node.channel.isIdle()
        && node.isHealthy()
        && node.site.rows.isDrained();
  }
}
