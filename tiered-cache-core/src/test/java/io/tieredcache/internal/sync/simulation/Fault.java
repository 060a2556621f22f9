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
  PAUSE {
    @Override
    void strike(World world, SimulatedNode node, int shard) {
      node.jvm.pause(length(world));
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
  /** The primary dies, and a replica or a snapshot of any age takes its place. */
  FAILOVER {
    @Override
    void strike(World world, SimulatedNode node, int shard) {
      node.site.shards.get(shard).primary().isUp = false;
      promote(world, node.site, shard, 600);
    }
  },
  /** As a failover, but the old primary goes on, and some nodes stay with it for long. */
  SPLIT_BRAIN {
    @Override
    void strike(World world, SimulatedNode node, int shard) {
      promote(world, node.site, shard, 8_000);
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

  private static void promote(World world, Site site, int index, int slowestMove) {
    Scheduler scheduler = world.scheduler;
    Site.Shard shard = site.shards.get(index);
    FakeRedis successor =
        world.promote(
            shard, scheduler.oneIn(4) ? shard.primary() : scheduler.anyOf(shard.snapshots));
    if (scheduler.oneIn(8)) {
      successor.flush();
    }
    for (SimulatedNode node : world.nodes) {
      if (node.site == site) {
        scheduler.after(
            scheduler.between(0, scheduler.oneIn(2) ? 50 : slowestMove),
            () -> move(world, node, index, shard.primary()));
      }
    }
  }

  private static void move(World world, SimulatedNode node, int shard, FakeRedis server) {
    world.scheduler.log(() -> node + " moves to " + server);
    node.store.routes.get(shard).moveTo(server);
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
