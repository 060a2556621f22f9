package io.tieredcache.faults;

import static io.tieredcache.faults.Shop.keys;

import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisSentinel;
import io.tieredcache.testkit.RedisServer;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A replica takes over while the primary still takes changes, and there is no bus. */
class SplitBrainTest {
  private static final List<Integer> CHANGED = keys(0, 30);

  @AutoClose private final Shop shop = new Shop();
  @AutoClose private final RedisSentinel redis = RedisSentinel.start();

  @Test
  void withoutKafkaAWriterBringsItsChangesFromTheDeposedPrimary() {
    RedisServer deposed = redis.primary();
    RedisServer successor = redis.replicas().get(0);
    redis.sentinels().forEach(RedisServer::kill);
    try (Link link = Link.to(deposed)) {
      Node straggler = shop.node(link.redisUri());
      straggler.warm(CHANGED);

      successor.command("REPLICAOF", "NO", "ONE");
      Node pioneer = shop.node(successor.uri());
      pioneer.warm(CHANGED);
      straggler.update(1, "new");
      link.redirect(successor.port());

      straggler.awaitHealth().assertCurrent(CHANGED);
      pioneer.awaitHealth().assertCurrent(CHANGED);
    }
  }
}
