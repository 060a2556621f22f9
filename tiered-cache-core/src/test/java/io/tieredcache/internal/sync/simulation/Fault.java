package io.tieredcache.internal.sync.simulation;

import java.util.List;
import java.util.stream.Stream;

/** What can go wrong. Each fault draws its victim and its length from the schedule's seed. */
enum Fault {
  REDIS_CUT {
    @Override
    void strike(World world, SimulatedNode node, int shard) {
      int millis = length(world);
      victims(world, node).forEach(victim -> victim.store.routes.get(shard).link.cut(millis));
    }
  },
  REDIS_SLOW {
    @Override
    void strike(World world, SimulatedNode node, int shard) {
      node.store.routes.get(shard).link.slowDown(length(world));
    }
  },
  /** Redis's messages to a node are lost or repeated, while its requests work. */
  MESSAGES_LOST {
    @Override
    void strike(World world, SimulatedNode node, int shard) {
      long until = world.scheduler.now() + length(world);
      victims(world, node)
          .forEach(victim -> victim.store.routes.get(shard).losesMessagesUntil = until);
    }
  },
  BUS_CUT {
    @Override
    void strike(World world, SimulatedNode node, int shard) {
      int millis = 2 * length(world);
      victims(world, node).forEach(victim -> victim.channel.link.cut(millis));
    }
  },
  BUS_SLOW {
    @Override
    void strike(World world, SimulatedNode node, int shard) {
      node.channel.link.slowDown(length(world));
    }
  },
  PRODUCER_STALL {
    @Override
    void strike(World world, SimulatedNode node, int shard) {
      node.channel.stallProducer(2L * length(world));
    }
  },
  /** A node is paused, may miss a change, and is read from as it wakes. */
  PAUSE {
    @Override
    void strike(World world, SimulatedNode node, int shard) {
      int millis = length(world);
      node.jvm.pause(millis);
      changeAtRisk(world, world.scheduler.anyOf(world.nodes));
      node.jvm.after(millis + world.scheduler.between(0, 12), () -> node.readAll(0));
    }
  },
  /** A node is killed or closed. Its successor may start without Redis or the bus. */
  RESTART {
    @Override
    void strike(World world, SimulatedNode node, int shard) {
      if (node.jvm.isRunning() && world.scheduler.oneIn(3)) {
        node.close();
      } else {
        node.kill();
      }
      SimulatedNode successor = world.addNode(node.site);
      successor.channel.link.cut(node.channel.link.cutFor());
      successor.store.routes.get(shard).link.cut(node.store.routes.get(shard).link.cutFor());
      successor.start();
    }
  },
  /** A busy writer is killed with events that it had delayed. A failover may then lose them. */
  BUSY_WRITER_KILLED {
    @Override
    void strike(World world, SimulatedNode node, int shard) {
      FakeRedis replica = node.site.shards.get(shard).primary().copy();
      for (int changes = 0; changes < 3 && node.jvm.isRunning(); changes++) {
        node.invalidate(world.scheduler.between(0, Keys.COUNT - 1), 0);
        world.scheduler.run(16);
      }
      node.kill();
      if (world.scheduler.oneIn(2)) {
        node.site.shards.get(shard).primary().isUp = false;
        promote(world, node.site, shard, replica, 600);
      }
      world.addNode(node.site).start();
    }
  },
  /** A writer is killed between the database's commit and the end of its transaction. */
  KILLED_IN_COMMIT {
    @Override
    void strike(World world, SimulatedNode node, int shard) {
      Runnable die =
          () -> {
            node.kill();
            SimulatedNode successor = world.addNode(node.site);
            successor.jvm.execute(successor::start);
          };
      if (node.jvm.isRunning()) {
        new SimulatedTransaction(world, node, world.scheduler.between(0, Keys.TAG), die).start();
      }
    }
  },
  /** A node starts during a slow commit and loses Redis, and the writer dies after that commit. */
  STARTED_IN_COMMIT {
    @Override
    void strike(World world, SimulatedNode node, int shard) {
      if (node.jvm.isRunning() && world.nodes.size() < 5) {
        Scheduler scheduler = world.scheduler;
        new SimulatedTransaction(world, node, scheduler.between(0, Keys.TAG), node::kill)
            .start(scheduler.between(500, 1_500));
        scheduler.run(scheduler.between(0, 30));
        SimulatedNode newcomer = world.addNode(node.site);
        newcomer.start();
        newcomer.store.routes.get(shard).link.cut(scheduler.between(20, 1_000));
        newcomer.readAll(0);
      }
    }
  },
  /** The primary dies, and a replica or a snapshot of any age takes its place. */
  FAILOVER {
    @Override
    void strike(World world, SimulatedNode node, int shard) {
      FakeRedis replica = replicaOf(world, node, shard);
      node.site.shards.get(shard).primary().isUp = false;
      promote(world, node.site, shard, replica, 600);
    }
  },
  /** As a failover, but the old primary goes on, and some nodes stay with it for long. */
  SPLIT_BRAIN {
    @Override
    void strike(World world, SimulatedNode node, int shard) {
      promote(world, node.site, shard, replicaOf(world, node, shard), 8_000);
      changeAtRisk(world, node);
    }
  },
  /** A node is sent to any server that still acts as the primary. */
  FAILBACK {
    @Override
    void strike(World world, SimulatedNode node, int shard) {
      FakeRedis server = world.scheduler.anyOf(node.site.shards.get(shard).servers);
      if (server.isUp) {
        move(world, node, shard, server);
      }
    }
  },
  FLUSH {
    @Override
    void strike(World world, SimulatedNode node, int shard) {
      node.store.routes.get(shard).server.flush();
    }
  },
  /** Retention removes all events. It takes far longer than a shard's first checkpoint does. */
  RETENTION {
    @Override
    void strike(World world, SimulatedNode node, int shard) {
      if (allHaveCheckpoints(world)) {
        world.judge.excuseResets();
        world.topic.trim();
      }
    }
  },
  TOPIC_RECREATED {
    @Override
    void strike(World world, SimulatedNode node, int shard) {
      world.topic.recreate();
    }
  };

  abstract void strike(World world, SimulatedNode node, int shard);

  private static int length(World world) {
    return world.scheduler.between(1, world.scheduler.oneIn(2) ? 600 : 4_000);
  }

  private static List<SimulatedNode> victims(World world, SimulatedNode node) {
    return world.scheduler.oneIn(3)
        ? world.nodes.stream().filter(other -> other.site == node.site).toList()
        : List.of(node);
  }

  /** May make a change that the bus learns of late, so that little besides Redis knows of it. */
  private static void changeAtRisk(World world, SimulatedNode writer) {
    Scheduler scheduler = world.scheduler;
    if (writer.jvm.isRunning() && scheduler.oneIn(2)) {
      if (scheduler.oneIn(2)) {
        PRODUCER_STALL.strike(world, writer, 0);
      }
      writer.invalidate(scheduler.between(0, Keys.COUNT - 1), 0);
    }
  }

  /** Returns an old snapshot, or a replica that lacks at most the last change. */
  private static FakeRedis replicaOf(World world, SimulatedNode writer, int index) {
    Site.Shard shard = writer.site.shards.get(index);
    FakeRedis replica =
        world.scheduler.oneIn(2) ? shard.primary().copy() : world.scheduler.anyOf(shard.snapshots);
    changeAtRisk(world, writer);
    world.scheduler.run(20);
    return replica;
  }

  private static void promote(World world, Site site, int index, FakeRedis copy, int slowestMove) {
    Scheduler scheduler = world.scheduler;
    Site.Shard shard = site.shards.get(index);
    FakeRedis successor = world.promote(shard, copy);
    if (scheduler.oneIn(8)) {
      successor.flush();
    }
    for (SimulatedNode node : world.nodes) {
      if (node.site == site) {
        int delay = scheduler.between(0, scheduler.oneIn(2) ? 50 : slowestMove);
        scheduler.after(delay, () -> move(world, node, index, shard.primary()));
      }
    }
  }

  private static void move(World world, SimulatedNode node, int shard, FakeRedis server) {
    world.scheduler.log(() -> node + " moves to " + server);
    node.store.routes.get(shard).moveTo(server);
    // A stale record may show only briefly, just after the node has noticed the move.
    node.jvm.after(world.scheduler.between(0, 600), node::syncAndReadAll);
  }

  private static boolean allHaveCheckpoints(World world) {
    Stream<String> stored =
        world.sites.stream()
            .flatMap(site -> site.shards.stream())
            .flatMap(shard -> Stream.concat(shard.servers.stream(), shard.snapshots.stream()))
            .map(copy -> copy.checkpoint);
    Stream<String> polled =
        world.nodes.stream()
            .flatMap(node -> node.store.routes.stream())
            .map(route -> route.lastPolledCheckpoint);
    return Stream.concat(stored, polled)
        .allMatch(text -> text.startsWith(world.topic.stream + " "));
  }
}
