package io.tieredcache;

import static io.tieredcache.Site.awaitService;
import static io.tieredcache.Site.keys;
import static io.tieredcache.Site.putAll;
import static io.tieredcache.Site.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisCluster;
import io.tieredcache.testkit.RedisServer;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** A cluster that is named by the address of one of its nodes, as cloud consoles print it. */
class ClusterAddressTest {
  @AutoClose private static final RedisCluster cluster = RedisCluster.start();

  @AutoClose private final Site site = new Site();

  @BeforeEach
  void reset() {
    for (RedisServer server : cluster.primaries()) {
      server.command("FLUSHALL");
      server.command("ACL", "SETUSER", "shop", "on", ">secret", "~*", "+@all");
    }
  }

  private static String withLogin(String uri) {
    return uri.replace("//", "//shop:secret@");
  }

  private TieredCacheManager nodeWithClusterConfig() {
    Config config = new Config().setNettyThreads(1);
    config
        .useClusterServers()
        .setMasterConnectionMinimumIdleSize(1)
        .setNodeAddresses(cluster.uris());
    return site.add(Site.builder().redis(config).build());
  }

  @Test
  void everyWayToNameOneNodeSharesTheClustersShards() {
    Config config = new Config().setNettyThreads(1);
    config.useSingleServer().setAddress(cluster.uris().get(1)).setConnectionMinimumIdleSize(1);
    RedissonClient lent = Redisson.create(config);
    site.add(() -> lent.shutdown(0, 2, TimeUnit.SECONDS));

    putAll(rows(site.node(withLogin(cluster.uris().get(0)))), keys(0, 300), "shared");

    assertThat(cluster.primaries())
        .allSatisfy(
            server -> {
              assertThat((Long) server.command("DBSIZE")).isGreaterThan(50);
              assertThat(server.command("CLIENT", "LIST")).asString().contains("user=shop");
            });
    for (TieredCacheManager reader :
        List.of(
            nodeWithClusterConfig(),
            site.add(Site.builder().redis(config).build()),
            site.add(Site.builder().redis(lent).build()))) {
      assertThat(rows(reader).getAllPresent(keys(0, 300))).hasSize(300);
    }
    assertThat(lent.isShutdown()).isFalse();
  }

  @Test
  void aNodeThatStartsWithoutTheClusterTellsItWhatChangedMeanwhile() {
    TieredCache<Integer, String> other = rows(nodeWithClusterConfig());
    putAll(other, keys(0, 100), "old");
    Link link = site.add(Link.to(cluster.primaries().get(0)));
    link.cut();
    TieredCacheManager node = site.node(link.redisUri());
    TieredCache<Integer, String> rows = rows(node);
    assertThatThrownBy(() -> rows.invalidateAll(keys(0, 50))).isInstanceOf(StoreException.class);

    link.restore();

    awaitService(node);
    assertThat(other.getAllPresent(keys(0, 100))).containsOnlyKeys(keys(50, 100));
    assertThat(rows.getAllPresent(keys(0, 100))).containsOnlyKeys(keys(50, 100));
  }

  /**
   * Without {@code CLUSTER NODES} a node does what version 0.1 did: it uses one shard, or fails.
   */
  @Test
  void aNamespaceThatHasOneShardOnAClusterKeepsIt() {
    RedisServer owner = cluster.primaryOf(cluster.slotOf(Site.SHARD));
    RedisServer stranger =
        cluster.primaries().stream().filter(node -> node != owner).findAny().orElseThrow();
    cluster.primaries().forEach(node -> node.command("ACL", "SETUSER", "shop", "-cluster"));
    assertThatThrownBy(() -> site.node(withLogin(stranger.uri())))
        .isInstanceOf(StoreException.class)
        .hasMessageContainingAll("node of a cluster", "CLUSTER NODES");
    TieredCache<Integer, String> earlier = rows(site.node(withLogin(owner.uri())));
    putAll(earlier, keys(0, 20), "old");

    TieredCache<Integer, String> later = rows(site.node(stranger.uri()));
    later.invalidate(0);

    assertThat(later.getAllPresent(keys(0, 20))).hasSize(19);
    assertThat(earlier.get(0)).isNull();
  }
}
