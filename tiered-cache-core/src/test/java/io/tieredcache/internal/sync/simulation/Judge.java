package io.tieredcache.internal.sync.simulation;

import io.tieredcache.internal.sync.simulation.Commit.Notice;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The promises, as checks. They use what the fakes saw, and nothing that the sync layer believes.
 */
final class Judge {
  static final int STALENESS_MILLIS = 2_000;

  /** A writer that reaches the new primary this soon is in time to say what that one lacks. */
  private static final int PROMPT_MILLIS = 300;

  /**
   * A read, as it starts.
   *
   * @param syncedAt when the {@code sync()} before it was called, or 0 if there was none
   * @param known the latest version that the node had written or been told of
   */
  record Read(SimulatedNode node, int key, long startedAt, long syncedAt, int known) {}

  int reads;

  private final World world;
  private boolean mayReset;
  private boolean expectsEverything;

  Judge(World world) {
    this.world = world;
  }

  /** Notes a fault after which a shard may have to give up its records. */
  void excuseResets() {
    mayReset = true;
  }

  void forbidResets() {
    mayReset = false;
  }

  /** Sets whether all faults have ended and the nodes are at rest, so that no read may be stale. */
  void expectEverything(boolean atRest) {
    expectsEverything = atRest;
  }

  void onReset(FakeRedis server) {
    if (!mayReset) {
      world.scheduler.fail("warmth", server + " was emptied, although it had lost nothing");
    }
  }

  /** Judges a value that came from a server, or from L1 if that is null. */
  void onRead(Read read, int version, @Nullable FakeRedis source) {
    reads++;
    if (version == world.database.read(read.key)) {
      return;
    }
    String broken = brokenBy(read, version, source);
    if (broken != null) {
      world.scheduler.fail(
          broken,
          "%s read version %d of %s from %s"
              .formatted(
                  read.node, version, Keys.describe(read.key), source == null ? "L1" : source));
    }
  }

  private @Nullable String brokenBy(Read read, int version, @Nullable FakeRedis source) {
    int key = read.key;
    FakeStore.Route route = read.node.store.routeOf(key);
    long boundStart = read.startedAt - STALENESS_MILLIS;
    if (version < read.known) {
      return world.database.commits.get(read.known - 1).writer == read.node
          ? "P1"
          : "P5, a change that the node had applied";
    }
    if (route.isSoundSince(boundStart)
        && (source != null || read.node.jvm.hasRunSince(boundStart) || read.node.vouchesForL1())
        && toldBefore(boundStart, route.server.taken, read, version)) {
      return "P3";
    }
    if (route.hasNotMovedSince(read.syncedAt)
        && toldBefore(read.syncedAt, route.server.taken, read, version)) {
      return "P4";
    }
    if (source != null && toldBefore(source.startedAt, world.topic.notices, read, version)) {
      return "P5, a change that the bus had before the failover";
    }
    if (source != null && hasPromptWriter(source, key, version)) {
      return "P5, a change whose writer reached the new primary";
    }
    if (expectsEverything && hasWitness(read, version)) {
      return "P5, a change that another live node had applied";
    }
    if (expectsEverything && wasStreamed(read, version)) {
      return "changes made elsewhere";
    }
    return expectsEverything && hasTeller(read, version) ? "P5, after recovery" : null;
  }

  private static boolean toldBefore(long time, List<Notice> notices, Read read, int version) {
    return notices.stream().anyMatch(told -> told.at() < time && told.replaces(read.key, version));
  }

  private boolean hasPromptWriter(FakeRedis source, int key, int version) {
    for (Commit commit : world.database.commits) {
      if (replaces(commit, key, version) && commit.writer != null && !commit.wasDeleted) {
        FakeStore.Route route = commit.writer.store.routeOf(key);
        if (commit.returnedAt < source.startedAt
            && route.server == source
            && route.isSoundSince(source.startedAt + PROMPT_MILLIS)
            && commit.writer.jvm.hasRunSince(source.startedAt)) {
          return true;
        }
      }
    }
    return false;
  }

  /** A node tells other sites too, unless its tiny queue overflowed or the topic lost the event. */
  private boolean hasWitness(Read read, int version) {
    for (SimulatedNode other : world.nodes) {
      int known = other.l1.known[read.key];
      if (known > version
          && (other.site == read.node.site
              || (!world.shape.limits().equals(Shape.TINY)
                  && !world.database.commits.get(known - 1).wasDeleted))) {
        return true;
      }
    }
    return false;
  }

  /**
   * After a failover, or without its topic, a node's invalidation counts only as any other does.
   */
  private boolean wasStreamed(Read read, int version) {
    return read.node.site.shards.stream().allMatch(shard -> shard.servers.size() == 1)
        && world.database.commits.stream()
            .anyMatch(c -> c.isStreamed && !c.wasDeleted && replaces(c, read.key, version));
  }

  /** Returns whether the bus or a live writer knows that the version was replaced. */
  private boolean hasTeller(Read read, int version) {
    for (Commit commit : world.database.commits) {
      SimulatedNode writer = commit.writer;
      if (replaces(commit, read.key, version)
          && writer != null
          && !writer.jvm.isKilled()
          && (writer.site == read.node.site ? !commit.hasUnknownOutcome : !commit.wasDeleted)) {
        return true;
      }
    }
    return toldBefore(Commit.NEVER, world.topic.notices, read, version);
  }

  private static boolean replaces(Commit commit, int key, int version) {
    return commit.version > version && Keys.contains(commit.keys, key);
  }

  /** Judges the records that a recovered node would use once its L1 had evicted them. */
  void onRest(SimulatedNode node) {
    for (int key = 0; key < Keys.COUNT; key++) {
      FakeRedis server = node.store.routeOf(key).server;
      if (server.values[key] != FakeRedis.ABSENT) {
        Read read = new Read(node, key, world.scheduler.now(), 0, node.l1.known[key]);
        onRead(read, server.values[key], server);
      }
    }
  }

  /** A checkpoint says that the shard lacks nothing which the bus holds before it. */
  void onCheckpoint(FakeRedis server) {
    String[] words = server.checkpoint.split(" ", -1);
    for (int partition = 1; partition < words.length && words[0].equals(world.topic.stream); ) {
      List<FakeTopic.Stored> events = world.topic.partitions.get(partition - 1);
      for (FakeTopic.Stored event : events.subList(0, Integer.parseInt(words[partition++]))) {
        event.notices().forEach(notice -> checkHeld(server, notice));
      }
    }
  }

  private void checkHeld(FakeRedis server, Notice notice) {
    for (int key = 0; key < Keys.COUNT; key++) {
      if (server.values[key] != FakeRedis.ABSENT && notice.replaces(key, server.values[key])) {
        world.scheduler.fail(
            "checkpoint", "%s has passed %s, which it lacks".formatted(server, notice.commit()));
      }
    }
  }
}
