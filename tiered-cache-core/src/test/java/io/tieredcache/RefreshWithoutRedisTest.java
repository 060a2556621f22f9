package io.tieredcache;

import static io.tieredcache.Nodes.eventually;
import static io.tieredcache.Nodes.inBackground;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.Database.Gate;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RefreshWithoutRedisTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final Database<Integer, String> database = new Database<>();
  private final FakeTime time = new FakeTime();

  @Test
  void aQueuedRefreshDoesNotRunBesideACallersLoad() {
    Link link = Link.to(RedisServer.shared());
    link.close();
    TieredCache<Integer, String> cache =
        nodes
            .start(builder -> builder.redis(link.redisUri()).timekeeper(time))
            .cache("rows", Integer.class, String.class)
            .timeToLive(ofSeconds(1))
            .backup(Backup.permanent().servedFor(ofSeconds(10)))
            .maximumConcurrentLoads(3) // One refresh at a time.
            .build(database);
    List<Integer> keys = List.of(1, 2, 3);
    keys.forEach(key -> database.set(key, "value"));
    keys.forEach(cache::get);

    time.advance(ofSeconds(5));
    Gate firstRefresh = database.holdNextQuery();
    keys.forEach(cache::get);
    firstRefresh.awaitQuery();

    time.advance(ofSeconds(10));
    Gate callersLoad = database.holdNextQuery();
    CompletableFuture<String> read = inBackground(() -> cache.get(2));
    callersLoad.awaitQuery();
    firstRefresh.open();

    eventually(() -> assertThat(queriesFor(3)).isEqualTo(2));
    assertThat(queriesFor(2)).isEqualTo(2);
    callersLoad.open();
    assertThat(read.join()).isEqualTo("value");
  }

  private int queriesFor(int key) {
    return Collections.frequency(database.queries(), Set.of(key));
  }
}
