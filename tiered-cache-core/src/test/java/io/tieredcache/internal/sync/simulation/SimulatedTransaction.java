package io.tieredcache.internal.sync.simulation;

import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.sync.simulation.Commit.Notice;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A transaction that changes one key or the tag. It locks that, commits to the database, unlocks,
 * and then shares a row of the snapshot that it began with.
 */
final class SimulatedTransaction {
  /** Shorter than the real one, so that schedules see dead owners' locks run out. */
  private static final int HOLD_MILLIS = 600;

  private final World world;
  private final SimulatedNode node;
  private final int key;
  private final long owner;
  private final Runnable afterCommit;
  private final int loadedKey;
  private final int fence;
  private final int loaded;

  /** The task runs just after the database's commit, and may kill the node. */
  SimulatedTransaction(World world, SimulatedNode node, int key, Runnable afterCommit) {
    this.world = world;
    this.node = node;
    this.key = key;
    this.afterCommit = afterCommit;
    owner = world.nextId();
    loadedKey = world.scheduler.between(0, Keys.TAG - 1);
    fence = node.l1.drops[loadedKey];
    loaded = world.database.read(loadedKey);
  }

  void start() {
    start(world.scheduler.between(0, 30));
  }

  void start(int commitMillis) {
    Command lock =
        new Command.Lock(Keys.cacheOf(key), Keys.textOf(key), owner, commitMillis + HOLD_MILLIS);
    node.execute(
        List.of(lock),
        (i, reply) -> node.l1.apply(List.of(lock.change()), false),
        replies -> {
          Reply reply = replies.get(0);
          if (reply.isFailed()) {
            var recorded = node.tier.recordElsewhere(List.of(lock.change()), reply.failure());
            node.l1.apply(List.of(lock.change()), false);
            node.await(recorded, succeeded -> commit(null));
          } else {
            FakeRedis locked = node.site.server(reply.moment().term() >>> Integer.SIZE);
            readUnderLock(world.scheduler.anyOf(world.nodes));
            node.afterWork(commitMillis, () -> commit(locked));
          }
        });
  }

  /** A read of the old row is most dangerous now, above all on a node that cannot ask Redis. */
  private void readUnderLock(SimulatedNode reader) {
    Scheduler scheduler = world.scheduler;
    if (scheduler.oneIn(8)) {
      scheduler.after(5, () -> reader.store.routeOf(key).link.cut(20));
    }
    reader.jvm.after(
        scheduler.between(0, 10),
        () -> {
          if (key != Keys.TAG && scheduler.oneIn(2)) {
            new FencedCalls(world, reader).read(key);
          } else {
            reader.readAll(0);
          }
        });
  }

  /** From here on, a server that still holds the lock vouches that the old value is not read. */
  private void commit(@Nullable FakeRedis locked) {
    Command unlock = new Command.Unlock(Keys.cacheOf(key), Keys.textOf(key), owner);
    if (world.database.wouldRace(1 << key, false)) {
      node.execute(
          List.of(unlock),
          (i, reply) -> node.l1.apply(List.of(unlock.change()), false),
          replies -> {});
      return;
    }
    Commit commit = world.database.commit(1 << key, node);
    world.scheduler.log(() -> commit + " is committed under a lock on " + Keys.describe(key));
    long now = world.scheduler.now();
    if (locked != null && locked.locks.isHeldBy(key, owner, now)) {
      locked.taken.add(new Notice(commit, commit.keys, now));
    }
    afterCommit.run();
    node.afterWork(
        () ->
            node.change(
                commit,
                List.of(unlock),
                returned -> new FencedCalls(world, node).fill(loadedKey, loaded, fence)));
  }
}
