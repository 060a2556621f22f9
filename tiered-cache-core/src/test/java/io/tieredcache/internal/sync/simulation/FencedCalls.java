package io.tieredcache.internal.sync.simulation;

import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Condition;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.l2.Reply.Status;
import io.tieredcache.internal.sync.simulation.Judge.Read;
import io.tieredcache.spi.Change.Kind;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * An adapter's calls on one node, by the rules of {@code FencedWriter}. They use the database first
 * and hold no lease meanwhile. Their fence is the node's count of a key's drops.
 */
record FencedCalls(World world, SimulatedNode node) {

  /** Reads as {@code @Cacheable} does: after a miss it loads, and then offers the value. */
  void read(int key) {
    int fence = node.l1.drops[key];
    Read read = new Read(node, key, world.scheduler.now(), 0, node.l1.known[key]);
    execute(
        new Command.Get(Keys.cacheOf(key), Keys.textOf(key)),
        reply -> {
          if (!node.l1.takeValue(read, reply, fence)) {
            int loaded = world.database.read(key);
            node.afterWork(() -> fill(key, loaded, fence));
          }
        });
  }

  /** Tries to store in one round trip, in which Redis searches its log for the key. */
  void fill(int key, int version, int fence) {
    BooleanSupplier unchanged = () -> node.l1.drops[key] == fence;
    if (!unchanged.getAsBoolean()) {
      return;
    }
    store(
        key,
        version,
        fence,
        new Condition.Unchanged(unchanged),
        reply -> {
          if (reply.status() == Status.REFUSED) {
            catchUpTo(reply, caughtUp -> fillUnderLease(key, version, fence));
          } else if (reply.isFailed()) {
            node.l1.installWithoutRedis(key, version, fence);
          }
        });
  }

  /** A change before the lease shows once the node has caught up, and a later one ends it. */
  private void fillUnderLease(int key, int version, int fence) {
    execute(
        node.lease(key, 0),
        reply -> {
          if (reply.isLeased()) {
            catchUpTo(reply, caughtUp -> storeOrRelease(key, version, fence, reply, caughtUp));
          }
        });
  }

  private void storeOrRelease(int key, int version, int fence, Reply leased, boolean caughtUp) {
    long lease = leased.lease();
    if (caughtUp && node.l1.drops[key] == fence) {
      store(key, version, fence, new Condition.HoldsLease(lease), reply -> {});
    } else {
      execute(new Command.ReleaseLease(Keys.cacheOf(key), Keys.textOf(key), lease, 0), reply -> {});
    }
  }

  private void store(int key, int version, int fence, Condition condition, Consumer<Reply> done) {
    node.execute(
        List.of(SimulatedNode.write(key, version, condition, null)),
        (i, reply) -> {
          if (reply.isDone()) {
            node.l1.install(key, version, fence);
          }
        },
        replies -> done.accept(replies.get(0)));
  }

  /**
   * Writes as {@code @CachePut} does. Such puts race each other, and only the fence orders them.
   */
  void put(int key) {
    if (!world.database.wouldRace(1 << key, false)) {
      int fence = node.l1.drops[key];
      Commit commit = world.database.commit(1 << key, node);
      Condition unchanged = new Condition.Unchanged(() -> node.l1.drops[key] == fence);
      Command put = SimulatedNode.write(key, commit.version, unchanged, Kind.PUT);
      node.afterWork(
          () -> node.send(commit, List.of(put), replies -> endPut(commit, key, replies)));
    }
  }

  private void endPut(Commit commit, int key, List<Reply> replies) {
    if (replies.get(0).isDone() || replies.get(0).status() == Status.OVERTAKEN) {
      node.end(commit, true);
    } else {
      node.change(commit, List.of(Command.of(Keys.invalidation(key))));
    }
  }

  private void execute(Command command, Consumer<Reply> done) {
    node.execute(List.of(command), (i, reply) -> {}, replies -> done.accept(replies.get(0)));
  }

  private void catchUpTo(Reply reply, Consumer<Boolean> then) {
    node.await(node.tier.syncUpTo(reply), then);
  }
}
