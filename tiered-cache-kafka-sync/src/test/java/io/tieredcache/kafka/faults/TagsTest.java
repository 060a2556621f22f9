package io.tieredcache.kafka.faults;

import static io.tieredcache.kafka.faults.Shop.bus;
import static io.tieredcache.kafka.faults.Shop.eventually;
import static io.tieredcache.kafka.faults.Shop.keys;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.Health.Part;
import io.tieredcache.testkit.RedisServer;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A tag's invalidation travels through Kafka as a key's does. */
class TagsTest {
  private static final List<Integer> KEYS = keys(0, 50);

  @AutoClose private final Shop shop = new Shop();
  @AutoClose private final RedisServer eastRedis = RedisServer.start();

  /** Each ten keys share a tag. */
  private Node node(String redis) {
    return shop.start(
            shop.builder().redis(redis).bus(bus()),
            cache -> cache.tags((key, value) -> Set.of("tens:" + key / 10)))
        .awaitHealth();
  }

  private void commit(int tens) {
    keys(10 * tens, 10 * tens + 10).forEach(key -> shop.rows.put(key, "new"));
  }

  @Test
  void itComesFromAnotherSiteAnOutsideProducerAndAnOutageAndOutlivesASnapshot() {
    Node east = node(eastRedis.uri());
    List<Node> sites = List.of(east, node(RedisServer.shared().uri()));
    sites.forEach(node -> node.warm(KEYS));
    eastRedis.command("SAVE");

    commit(0);
    east.manager().invalidateTag("tens:0");
    commit(1);
    shop.produce("{\"tag\":\"tens:1\"}");
    eventually().untilAsserted(() -> sites.forEach(node -> node.assertCurrent(KEYS)));

    eastRedis.kill();
    east.awaitDegraded(Part.REDIS);
    commit(2);
    east.manager().invalidateTag("tens:2");
    east.assertCurrent(KEYS);
    eventually().untilAsserted(() -> sites.forEach(node -> node.assertCurrent(KEYS)));

    eastRedis.restart();
    east.awaitHealth();
    Node cold = node(eastRedis.uri());
    assertThat(cold.held(keys(0, 30))).isZero();
    cold.assertCurrent(KEYS);
  }
}
