package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import com.google.common.reflect.Reflection;
import io.netty.bootstrap.Bootstrap;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.client.DefaultNettyHook;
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

  @Test
  void aNodeThatCannotConnectKeepsNothingOfItsAttempts() {
    List<WeakReference<Bootstrap>> attempts = new CopyOnWriteArrayList<>();
    try (Link link = Link.to(RedisServer.shared())) {
      link.cut();
      Config config = new Config().setThreads(1).setNettyThreads(1);
      config.useSingleServer().setAddress(link.redisUri());
      config.setNettyHook(
          new DefaultNettyHook() {
            @Override
            public void afterBoostrapInitialization(Bootstrap bootstrap) {
              attempts.add(new WeakReference<>(bootstrap));
            }
          });
      nodes.start(builder -> builder.redis(config));
      eventually(() -> assertThat(attempts).hasSizeGreaterThan(8));

      eventually(
          () -> {
            System.gc();
            assertThat(attempts.stream().limit(6)).allMatch(attempt -> attempt.refersTo(null));
          });
    }
  }

  @Test
  void noThreadOfRedissonInheritsFromACaller() {
    AtomicInteger heirs = new AtomicInteger();
    ThreadLocal<String> tenant =
        new InheritableThreadLocal<>() {
          @Override
          protected String childValue(String value) {
            heirs.incrementAndGet();
            return value;
          }
        };
    RedisServer.shared(); // It has threads of its own.
    tenant.set("first tenant");
    try {
      TieredCache<Long, String> cache = cacheOf(nodes.start());
      cache.put(1L, "large".repeat(10_000));
      cache.put(2L, "larger".repeat(100_000));
    } finally {
      tenant.remove();
    }

    assertThat(heirs).hasValue(0);
  }

  private static TieredCache<Long, String> cacheOf(TieredCacheManager node) {
    return node.cache("c", Long.class, String.class).build();
  }
}
