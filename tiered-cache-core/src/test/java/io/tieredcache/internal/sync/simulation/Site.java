package io.tieredcache.internal.sync.simulation;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The Redis servers of one site, past and present. */
final class Site {
  /** The servers that have been one shard's primary, and the copies that one may start from. */
  static final class Shard {
    final List<FakeRedis> servers = new ArrayList<>();
    final List<FakeRedis> snapshots = new ArrayList<>();

    FakeRedis primary() {
      return servers.get(servers.size() - 1);
    }
  }

  final List<Shard> shards = new ArrayList<>();

  final RowStream rows;

  /** By the tag's token, the oldest version of the {@link TaggedPage} that was stored under it. */
  final Map<Long, Integer> pages = new HashMap<>();

  Site(World world, int shardCount) {
    rows = new RowStream(world, this);
    for (int index = 0; index < shardCount; index++) {
      shards.add(new Shard());
      shards.get(index).servers.add(new FakeRedis(world, Keys.inShard(index, shardCount)));
    }
  }

  List<FakeRedis> primaries() {
    return shards.stream().map(Shard::primary).toList();
  }

  FakeRedis server(long id) {
    for (Shard shard : shards) {
      for (FakeRedis server : shard.servers) {
        if (server.id == id) {
          return server;
        }
      }
    }
    throw new IllegalArgumentException("The site has no server " + id);
  }
}
