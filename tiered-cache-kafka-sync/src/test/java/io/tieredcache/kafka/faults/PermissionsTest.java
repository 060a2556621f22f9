package io.tieredcache.kafka.faults;

import static io.tieredcache.kafka.faults.Shop.eventually;
import static io.tieredcache.kafka.faults.Shop.keys;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.adapter.EntryAccess;
import io.tieredcache.adapter.LockAccess;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Redis users who may do less than everything. */
class PermissionsTest {
  private static final String PASSWORD = "s3cret";

  @AutoClose private final Shop shop = new Shop();

  private static String uri(RedisServer redis, String password) {
    return redis.uri().replace("//", "//shop:" + password + "@");
  }

  @Test
  void theDocumentedAclIsEnough() throws IOException {
    String rule =
        Files.readAllLines(Path.of("../docs/deployments.md")).stream()
            .filter(line -> line.startsWith("user shop "))
            .findFirst()
            .orElseThrow()
            .replace("PASSWORD", PASSWORD)
            .replace("{shop", "{" + shop.namespace);
    try (RedisServer redis = RedisServer.start(rule)) {
      Node node = shop.node(uri(redis, PASSWORD));
      node.warm(keys(0, 10));
      node.put(1, "new");
      node.cache().compute(1, (key, value) -> "newer");
      EntryAccess.of(node.cache()).touch(1, ofMinutes(60)).join();
      node.cache().refresh(2);
      LockAccess.of(node.cache()).lockAsync(List.of(3), 7, ofMinutes(1)).join();
      node.get(3);
      assertThat(EntryAccess.of(node.cache()).keyPages().next()).isNotEmpty();
      node.cache().expire(4);
      node.manager()
          .cache("pages", String.class, String.class)
          .build()
          .invalidateAll(keys(0, 3_000).stream().map(key -> key + "k".repeat(2_000)).toList());
      node.cache().clear();
      eventually().until(() -> redis.command("DBSIZE").equals(1L));
      LockAccess.of(node.cache()).unlockAsync(List.of(3), 7).join();

      // Redisson probes for a cluster with the key test1, and takes a refusal for "no".
      assertThat((List<?>) redis.command("ACL", "LOG"))
          .allMatch(denial -> ((List<?>) denial).contains("test1"));
      assertThat(node.manager().stats().redisFailures()).isZero();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void withoutInfoARestartIsStillNoticed(boolean withKafka) {
    try (RedisServer redis =
        RedisServer.start("user shop on >" + PASSWORD + " ~* +@all -@dangerous")) {
      Supplier<Node> start =
          () ->
              withKafka
                  ? shop.node(uri(redis, PASSWORD))
                  : shop.nodeWithoutKafka(uri(redis, PASSWORD));
      Node writer = start.get();
      writer.warm(keys(0, 10));
      redis.command("SAVE");
      writer.update(1, "new");
      Node joiner = start.get();
      assertThat(joiner.held(keys(2, 10))).isEqualTo(8);
      joiner.close();
      writer.close();
      redis.restart();

      Node successor = start.get();
      assertThat(successor.held(keys(2, 10))).isEqualTo(withKafka ? 8 : 0);
      successor.assertCurrent(keys(0, 10));
    }
  }
}
