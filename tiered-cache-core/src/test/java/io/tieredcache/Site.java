package io.tieredcache;

import static io.tieredcache.Nodes.PATIENCE;
import static io.tieredcache.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.testkit.RedisServer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;

/** Servers and nodes of one test's own, in the namespace "shop", which close in reverse order. */
final class Site implements AutoCloseable {
  static final String SHARD = "tc:{shop}";

  private final List<AutoCloseable> opened = new CopyOnWriteArrayList<>();

  @CanIgnoreReturnValue
  <T extends AutoCloseable> T add(T resource) {
    opened.add(resource);
    return resource;
  }

  RedisServer redis(String... config) {
    return add(RedisServer.start(config));
  }

  RedisServer replicaOf(RedisServer primary, String... config) {
    RedisServer replica = redis(config);
    follow(replica, primary);
    return replica;
  }

  /** Returns once the replica holds all that the primary holds now. */
  static void follow(RedisServer replica, RedisServer primary) {
    replica.command("REPLICAOF", "127.0.0.1", "" + primary.port());
    String mark = "" + System.nanoTime();
    primary.command("SET", "replicated", mark);
    eventually(
        () -> {
          assertThat(replica.info("master_link_status")).isEqualTo("up");
          assertThat(replica.command("GET", "replicated")).isEqualTo(mark);
        });
  }

  static ManagerBuilder builder() {
    return TieredCacheManager.builder("shop").redisTimeout(PATIENCE).auditsPerSecond(0);
  }

  @CanIgnoreReturnValue
  TieredCacheManager node(String uri) {
    return add(builder().redis(uri).build());
  }

  /** Has no L1, so that each read shows what Redis holds. */
  static TieredCache<Integer, String> rows(TieredCacheManager node) {
    return node.cache("rows", Integer.class, String.class).maximumSize(0).build();
  }

  static List<Integer> keys(int from, int to) {
    return IntStream.range(from, to).boxed().toList();
  }

  static void putAll(TieredCache<Integer, String> cache, List<Integer> keys, String value) {
    cache.putAll(Maps.toMap(keys, key -> value));
  }

  static void awaitService(TieredCacheManager node) {
    eventually(
        () -> {
          assertThat(node.syncAsync()).succeedsWithin(PATIENCE);
          assertThat(node.health().problems()).isEmpty();
        });
  }

  @Override
  public void close() throws Exception {
    for (AutoCloseable resource : Lists.reverse(opened)) {
      resource.close();
    }
  }
}
