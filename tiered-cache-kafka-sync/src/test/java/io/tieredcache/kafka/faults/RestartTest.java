package io.tieredcache.kafka.faults;

import static io.tieredcache.kafka.faults.Shop.bus;
import static io.tieredcache.kafka.faults.Shop.eventually;
import static io.tieredcache.kafka.faults.Shop.keys;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Redis comes back from its files, without its last changes. */
class RestartTest {
  private static final List<Integer> CHANGED = keys(0, 30);
  private static final List<Integer> UNTOUCHED = keys(30, 3_000);

  @AutoClose private final Shop shop = new Shop();

  private Node node(RedisServer redis) {
    return shop.start(shop.builder().redis(redis.uri()).redisTimeout(ofSeconds(2)).bus(bus()))
        .awaitHealth();
  }

  private static void change(Node writer, String value) {
    CHANGED.forEach(key -> writer.put(key, value));
    writer.update(0, value + "!");
  }

  @ParameterizedTest
  @ValueSource(strings = {"rdb", "aof"})
  void nothingReplacedReturnsAndTheRestStaysWarm(String file) throws IOException {
    try (RedisServer redis =
        file.equals("aof")
            ? RedisServer.start("appendonly yes", "appendfsync always")
            : RedisServer.start()) {
      Node writer = node(redis);
      Node reader = node(redis);
      writer.warm(keys(0, 3_000));
      redis.command("SAVE");
      Map<Path, byte[]> files = new HashMap<>();
      try (Stream<Path> all = Files.walk(redis.directory())) {
        for (Path path : all.filter(path -> path.toString().endsWith(".aof")).toList()) {
          files.put(path, Files.readAllBytes(path));
        }
      }
      change(writer, "new");

      redis.kill();
      for (Map.Entry<Path, byte[]> earlier : files.entrySet()) {
        Files.write(earlier.getKey(), earlier.getValue());
      }
      redis.restart();
      assertThat(redis.command("EXISTS", shop.stateKey() + ":prices:0")).isEqualTo(1L);

      eventually()
          .until(
              () -> {
                assertThat(reader.cache().getAllPresent(CHANGED)).doesNotContainValue("old");
                writer.assertCurrent(CHANGED);
                return reader.held(UNTOUCHED) == UNTOUCHED.size();
              });
      shop.nodeWithoutKafka(redis.uri()).assertCurrent(CHANGED);
    }
  }

  @Test
  void kafkaAloneTellsOfWhatASnapshotLacks() {
    try (RedisServer redis = RedisServer.start()) {
      Node writer = node(redis);
      writer.warm(keys(0, 3_000));
      redis.command("SAVE");

      // The second restart goes back past a whole term.
      for (String value : List.of("new", "newer")) {
        change(writer, value);
        writer.close();
        redis.restart();
        writer = shop.start(shop.builder().redis(redis.uri()).bus(bus()));
        writer.assertCurrent(CHANGED);
        assertThat(writer.awaitHealth().held(UNTOUCHED)).isEqualTo(UNTOUCHED.size());
      }
    }
  }

  @Test
  void aRestartUnderLoadKeepsTheCacheWarm() {
    try (RedisServer redis = RedisServer.start()) {
      Node writer = node(redis);
      Node reader = node(redis);
      writer.warm(keys(0, 3_000));
      redis.command("SAVE");
      try (Traffic traffic = new Traffic(writer, CHANGED)) {
        for (int restarts = 0; restarts < 2; restarts++) {
          traffic.awaitChanges(200);
          redis.restart();
          writer.awaitHealth();
          reader.awaitHealth();
        }
      }
      assertThat(reader.held(UNTOUCHED)).isEqualTo(UNTOUCHED.size());
      writer.awaitHealth();
      reader.awaitHealth().assertCurrent(CHANGED);
    }
  }

  @Test
  void aLostChangeThatKafkaNeverHadIsRelayedByANodeThatSawIt() {
    try (RedisServer redis = RedisServer.start()) {
      Node witness = node(redis);
      witness.warm(keys(0, 100));
      redis.command("SAVE");
      Node silent = shop.nodeWithoutKafka(redis.uri());
      change(silent, "new");
      silent.close();
      witness.manager().sync();
      redis.restart();

      witness.assertCurrent(CHANGED);
      witness.awaitHealth().assertCurrent(CHANGED);
      assertThat(witness.held(keys(30, 100))).isEqualTo(70);
    }
  }
}
