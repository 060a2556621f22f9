package io.tieredcache.spring.internal.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class CacheStoreTest {

  @Test
  void aFillYieldsToOneUnderWayUnlessItMustReplace() {
    try (Link link = Link.to(RedisServer.shared());
        TieredCacheManager manager =
            TieredCacheManager.builder("test-" + UUID.randomUUID())
                .redis(link.redisUri())
                .redisTimeout(Duration.ofSeconds(20))
                .build()) {
      TieredCache<Object, Object> cache = manager.cache("c", Object.class, Object.class).build();
      CacheStore store = new CacheStore(manager, cache, Object.class, true, (change, e) -> {});
      manager.sync();
      link.freeze();

      CompletableFuture<?> first = store.fill("a", "first", Set.of(), store.fence(), false);
      assertThat(store.fill("a", "second", Set.of(), store.fence(), false)).isDone();
      assertThat(store.afterFill("a")).isNotDone();
      CompletableFuture<?> replacing = store.fill("a", "third", Set.of(), store.fence(), true);
      assertThat(replacing).isNotDone();
      link.restore();
      CompletableFuture.allOf(first, replacing).join();

      assertThat(cache.getIfPresent("a")).isIn("first", "third");
    }
  }
}
