package io.tieredcache.benchmarks.peers;

import java.util.List;
import org.redisson.api.options.LocalCachedMapOptions.SyncStrategy;

/** The two-tier caches under comparison. */
public enum Product {
  /** Tiered Cache, with Kafka, metrics and its default promises. */
  OURS("ours"),
  /** JetCache on a pool of Jedis connections. */
  JETCACHE_JEDIS("jetcache-jedis"),
  /** JetCache on one pipelined Lettuce connection. */
  JETCACHE_LETTUCE("jetcache-lettuce"),
  /** Redisson's local cached map, with Caffeine as L1. */
  REDISSON_CAFFEINE("redisson:caffeine"),
  /** Redisson's local cached map, with its own L1 and {@code useObjectAsCacheKey}. */
  REDISSON_OBJECT_KEY("redisson:object-key"),
  /** Redisson's local cached map, with Caffeine as L1, sending new values to the other nodes. */
  REDISSON_UPDATE("redisson:update");

  /** The peers that differ on a single node. */
  public static final List<Product> PEERS =
      List.of(JETCACHE_JEDIS, JETCACHE_LETTUCE, REDISSON_CAFFEINE, REDISSON_OBJECT_KEY);

  private final String label;

  Product(String label) {
    this.label = label;
  }

  /** Starts a node. Nodes of one product and namespace share their caches. */
  public Node open(Servers servers, String namespace) {
    return switch (this) {
      case OURS -> new TieredNode(servers, namespace);
      case JETCACHE_JEDIS -> JetCacheNode.onJedis(servers.redis(), namespace);
      case JETCACHE_LETTUCE -> JetCacheNode.onLettuce(servers.redis(), namespace);
      case REDISSON_CAFFEINE ->
          new RedissonNode(servers, namespace, false, SyncStrategy.INVALIDATE);
      case REDISSON_OBJECT_KEY ->
          new RedissonNode(servers, namespace, true, SyncStrategy.INVALIDATE);
      case REDISSON_UPDATE -> new RedissonNode(servers, namespace, false, SyncStrategy.UPDATE);
    };
  }

  /** Returns the name in tables and on the command line. */
  public String label() {
    return label;
  }
}
