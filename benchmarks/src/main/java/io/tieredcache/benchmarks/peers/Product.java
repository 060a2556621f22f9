package io.tieredcache.benchmarks.peers;

import java.util.List;
import java.util.Locale;

/** The two-tier caches under comparison. */
public enum Product {
  /** Tiered Cache, with Kafka, metrics and its default promises. */
  OURS,
  /** JetCache on a pool of Jedis connections. */
  JETCACHE_JEDIS,
  /** JetCache on one pipelined Lettuce connection. */
  JETCACHE_LETTUCE,
  /** Redisson's local cached map, with Caffeine as L1. */
  REDISSON_CAFFEINE,
  /** Redisson's local cached map, with its own L1 and {@code useObjectAsCacheKey}. */
  REDISSON_OBJECT_KEY;

  /** All but Tiered Cache. */
  public static final List<Product> PEERS =
      List.of(JETCACHE_JEDIS, JETCACHE_LETTUCE, REDISSON_CAFFEINE, REDISSON_OBJECT_KEY);

  /** Starts a node. Nodes of one product and namespace share their caches. */
  public Node open(Servers servers, String namespace) {
    return switch (this) {
      case OURS -> new TieredNode(servers, namespace);
      case JETCACHE_JEDIS -> JetCacheNode.onJedis(servers.redis(), namespace);
      case JETCACHE_LETTUCE -> JetCacheNode.onLettuce(servers.redis(), namespace);
      case REDISSON_CAFFEINE -> new RedissonNode(servers, namespace, false);
      case REDISSON_OBJECT_KEY -> new RedissonNode(servers, namespace, true);
    };
  }

  /** Returns the name in tables and on the command line, such as {@code jetcache-jedis}. */
  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
