package io.tieredcache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BulkChangesWithoutRedisTest {

  @Test
  void anInvalidationThatFailsStillReachesItsLastKeyOnReconnecting() {
    try (Link link = Link.to(RedisServer.shared());
        TieredCacheManager manager =
            TieredCacheManager.builder("bulk-" + UUID.randomUUID())
                .redis(link.redisUri())
                .redisTimeout(Duration.ofSeconds(10))
                .build()) {
      TieredCache<Integer, String> cache =
          manager.cache("rows", Integer.class, String.class).build();
      List<Integer> keys = IntStream.rangeClosed(1, 5_000).boxed().toList();
      cache.put(5_000, "old");

      link.cut();
      assertThatThrownBy(() -> cache.invalidateAll(keys)).isInstanceOf(StoreException.class);
      link.restore();
      await().atMost(Duration.ofSeconds(60)).ignoreExceptions().untilAsserted(manager::sync);

      assertThat(cache.getIfPresent(5_000)).isNull();
    }
  }
}
