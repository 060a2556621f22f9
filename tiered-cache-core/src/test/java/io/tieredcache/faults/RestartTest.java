package io.tieredcache.faults;

import static io.tieredcache.faults.Shop.keys;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.testkit.RedisServer;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Redis comes back from its files without its last changes, and there is no bus. */
class RestartTest {
  private static final List<Integer> CHANGED = keys(0, 30);

  @AutoClose private final Shop shop = new Shop();

  private static void change(Node writer, String value) {
    CHANGED.forEach(key -> writer.put(key, value));
    writer.update(0, value + "!");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void withoutKafkaANewEpochStarts(boolean writerSurvives) {
    try (RedisServer redis = RedisServer.start()) {
      Node writer = shop.node(redis.uri());
      writer.warm(keys(0, 100));
      redis.command("SAVE");
      change(writer, "new");
      if (!writerSurvives) {
        writer.close();
      }
      redis.restart();

      Node node = writerSurvives ? writer : shop.node(redis.uri());
      node.assertCurrent(CHANGED);
      node.awaitHealth().assertCurrent(CHANGED);
      assertThat(node.held(keys(30, 100))).isZero();
    }
  }
}
