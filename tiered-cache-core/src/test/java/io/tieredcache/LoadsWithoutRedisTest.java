package io.tieredcache;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LoadsWithoutRedisTest {
  @RegisterExtension final Nodes nodes = new Nodes();

  @Test
  void aCallerWhoseBackupIsTooOldJoinsTheRefresh() {
    FakeTime time = new FakeTime();
    Database<Long, String> database = new Database<>();
    try (Link link = Link.to(RedisServer.shared())) {
      link.cut();
      TieredCache<Long, String> cache =
          nodes
              .start(builder -> builder.redis(link.redisUri()).timekeeper(time))
              .cache("products", Long.class, String.class)
              .timeToLive(Duration.ofSeconds(1))
              .jitter(Jitter.none())
              .backup(Backup.permanent().servedFor(Duration.ofSeconds(2)))
              .build(database);
      database.set(1L, "old");
      cache.get(1L);
      database.set(1L, "new");
      Database.Gate refresh = database.holdNextQuery();
      time.advance(Duration.ofSeconds(2));
      assertThat(cache.get(1L)).isEqualTo("old");
      refresh.awaitQuery();

      time.advance(Duration.ofSeconds(2));
      CompletableFuture<String> waiting = cache.async().get(1L);
      refresh.open();

      assertThat(waiting.join()).isEqualTo("new");
      assertThat(database.queries()).hasSize(2);
    }
  }
}
