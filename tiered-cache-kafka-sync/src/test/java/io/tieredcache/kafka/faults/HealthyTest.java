package io.tieredcache.kafka.faults;

import static io.tieredcache.kafka.faults.Shop.eventually;
import static io.tieredcache.kafka.faults.Shop.keys;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.Lookup.Source;
import io.tieredcache.testkit.RedisServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Without a fault, the machinery for faults must cost no entry. */
class HealthyTest {
  @AutoClose private final Shop shop = new Shop();
  private final String redis = RedisServer.shared().uri();

  @Test
  void aChangeTravelsThroughKafkaAndAFillDoesNot() {
    Node a = shop.node(redis);
    Node b = shop.node(redis);
    a.warm(keys(0, 100));
    b.warm(keys(0, 100));
    assertThat(shop.loads).hasValue(100);

    for (int key = 0; key < 50; key++) {
      a.put(key, "new");
    }
    eventually().untilAsserted(() -> b.assertCurrent(keys(0, 100)));
    eventually().until(() -> a.manager().stats().eventsPublished() == 50);
    eventually()
        .until(
            () -> {
              a.put(0, "new");
              return b.manager().stats().eventsApplied() > 0;
            });

    assertThat(shop.loads).hasValue(100);
    assertThat(b.sourceOf(99)).isEqualTo(Source.L1);
    assertThat(a.manager().stats().imports() + b.manager().stats().imports()).isZero();
  }

  @Test
  void putsSurviveTheStartOfOtherNodes() {
    Node a = shop.node(redis);
    for (int key = 0; key < 3; key++) {
      a.put(key, "new");
      Node joined = shop.start(shop.builder().redis(redis).bus(Shop.bus()));

      assertThat(joined.manager().health().problems()).isEmpty();
      assertThat(joined.held(keys(0, 3))).isEqualTo(key + 1);
      assertThat(joined.manager().stats().imports()).isZero();
      assertThat(a.sourceOf(key)).isEqualTo(Source.L1);
    }
  }
}
