package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import com.google.common.reflect.Reflection;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** The sockets that a manager opens beside Redisson's pool. */
class SocketsTest {
  @RegisterExtension final Nodes nodes = new Nodes();

  @ParameterizedTest(name = "wrapped: {0}")
  @ValueSource(booleans = {false, true})
  void closeLeavesNoSocketAndTheLentClientOpen(boolean wrapped) {
    try (Link link = Link.to(RedisServer.shared())) {
      Config config = new Config().setThreads(1).setNettyThreads(1);
      config
          .useSingleServer()
          .setAddress(link.redisUri())
          .setConnectionMinimumIdleSize(1)
          .setSubscriptionConnectionMinimumIdleSize(0);
      RedissonClient client = Redisson.create(config);
      try {
        int pooled = link.openConnections();
        RedissonClient lent =
            wrapped
                ? Reflection.newProxy(
                    RedissonClient.class, (proxy, method, args) -> method.invoke(client, args))
                : client;
        try (TieredCacheManager borrower = nodes.start(builder -> builder.redis(lent))) {
          cacheOf(borrower).put(1L, "large".repeat(10_000));
          assertThat(link.openConnections()).isGreaterThanOrEqualTo(pooled + 2);
        }

        eventually(() -> assertThat(link.openConnections()).isEqualTo(pooled));
        assertThat(client.getBucket(nodes.recordKey("c", 1)).isExists()).isTrue();
      } finally {
        client.shutdown(0, 2, TimeUnit.SECONDS);
      }
    }
  }

  @Test
  void closeDuringAHandshakeLeavesNoThread() {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    try (RedisServer redis = RedisServer.start();
        Link link = Link.to(redis)) {
      redis.freeze();
      link.cut();
      TieredCacheManager node = nodes.start(builder -> builder.redis(link.redisUri()));
      link.restore();
      eventually(() -> assertThat(link.openConnections()).isPositive());

      node.close();

      assertThat(Sets.difference(Thread.getAllStackTraces().keySet(), before))
          .map(Thread::getName)
          .noneMatch(name -> name.startsWith("tiered-cache-"));
    }
  }

  @Test
  void aPutThatOutlivesItsSocketDoesNotUndoTheNextOne() {
    RedisServer redis = RedisServer.shared();
    try (Link far = Link.to(redis);
        Link near = Link.to(far.port())) {
      TieredCacheManager node =
          nodes.start(
              builder -> builder.redis(near.redisUri()).redisTimeout(Duration.ofSeconds(2)));
      TieredCache<Long, String> cache = cacheOf(node);
      cache.put(1L, "first");
      far.freeze(Link.Direction.TO_SERVER);
      CompletableFuture<?> stranded = cache.async().put(1L, "stranded");
      assertThat(stranded).failsWithin(Duration.ofMillis(200)); // Still waiting, in the far link.

      near.redirect(redis.port());
      eventually(() -> assertThat(stranded).isCompletedExceptionally());
      eventually(() -> assertThat(node.health().problems()).isEmpty());
      cache.put(1L, "next");
      far.restore();
      eventually(() -> assertThat(far.openConnections()).isZero());

      node.sync();
      assertThat(cache.get(1L)).isIn("next", null);
    }
  }

  private static TieredCache<Long, String> cacheOf(TieredCacheManager node) {
    return node.cache("c", Long.class, String.class).build();
  }
}
