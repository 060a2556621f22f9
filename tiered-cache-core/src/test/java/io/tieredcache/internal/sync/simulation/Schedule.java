package io.tieredcache.internal.sync.simulation;

import io.tieredcache.internal.l2.Store;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One seed's deployment, calls and faults. */
final class Schedule {
  private static final int STEPS = 24;

  private final Scheduler scheduler;
  private final World world;

  /** Only some kinds, so that each strikes often and the others do not mask what it breaks. */
  private final List<Fault> faults = new ArrayList<>();

  private Schedule(long seed, @Nullable List<String> trace) {
    scheduler = new Scheduler(seed, trace);
    world = new World(scheduler, Shape.random(scheduler));
    world.usesTag = scheduler.oneIn(2);
    for (int kinds = scheduler.between(2, 6); kinds > 0; kinds--) {
      faults.add(scheduler.anyOf(List.of(Fault.values())));
    }
  }

  /**
   * Plays a seed, and returns how many reads were judged.
   *
   * @throws Violation if a promise was broken
   */
  static int play(long seed, @Nullable List<String> trace) {
    return new Schedule(seed, trace).play();
  }

  private int play() {
    world.nodes.forEach(node -> node.readAll(0));
    scheduler.run(scheduler.between(0, scheduler.oneIn(2) ? 100 : 700));
    world.sites.forEach(site -> site.shards.forEach(this::takeSnapshot));
    for (int step = 0; step < STEPS; step++) {
      act(scheduler.anyOf(world.nodes));
      // Most steps fall within a round trip of the last, where the races are.
      scheduler.run(scheduler.between(0, scheduler.oneIn(4) ? 1_500 : 12));
    }
    world.healAndJudge();
    if (scheduler.oneIn(16)) {
      world.restartAfterRetention();
    }
    scheduler.run(0);
    return world.judge.reads;
  }

  private void takeSnapshot(Site.Shard shard) {
    FakeRedis snapshot = shard.primary().copy();
    scheduler.log(() -> snapshot + " is a copy of " + shard.primary());
    shard.snapshots.add(snapshot);
  }

  private void act(SimulatedNode node) {
    int shard = scheduler.between(0, node.store.shards() - 1);
    int choice = scheduler.between(1, 100);
    if (choice <= 25) {
      Fault fault = scheduler.anyOf(faults);
      scheduler.log(() -> "%s strikes %s, shard %d".formatted(fault, node, shard));
      fault.strike(world, node, shard);
    } else if (choice <= 30) {
      takeSnapshot(node.site.shards.get(shard));
    } else if (node.jvm.isRunning()) {
      call(node);
    }
  }

  /** Mostly enough to overflow a tiny backlog, and now and then more than one import takes. */
  private int bulkSize() {
    return scheduler.oneIn(32)
        ? Store.MAX_BATCH
        : scheduler.between(1, Shape.TINY.backlogChanges() + 4);
  }

  private void call(SimulatedNode node) {
    int key = scheduler.between(0, Keys.TAG - 1);
    int keyOrTag = world.usesTag && scheduler.oneIn(3) ? Keys.TAG : key;
    switch (scheduler.between(1, 27)) {
      case 1, 2 -> node.put(key);
      case 3, 4 -> node.invalidate(keyOrTag, 0);
      case 5 -> node.invalidate(keyOrTag, bulkSize());
      case 6 -> node.compute(key);
      case 7 -> world.produce(keyOrTag);
      case 8 -> {
        if (scheduler.oneIn(3)) {
          node.clear(Keys.cacheOf(key));
        }
      }
      case 9, 10, 11 -> node.syncAndReadAll();
      case 12, 13, 14 -> new FencedCalls(world, node).read(key);
      case 15 -> new FencedCalls(world, node).put(key);
      case 16, 17 -> new SimulatedTransaction(world, node, keyOrTag, () -> {}).start();
      case 18 -> world.changeRow(keyOrTag);
      default -> node.readAll(0);
    }
  }
}
