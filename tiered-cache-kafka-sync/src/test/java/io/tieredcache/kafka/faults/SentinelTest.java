package io.tieredcache.kafka.faults;

import static io.tieredcache.kafka.faults.Shop.bus;
import static io.tieredcache.kafka.faults.Shop.eventually;
import static io.tieredcache.kafka.faults.Shop.keys;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.ManagerBuilder;
import io.tieredcache.testkit.RedisSentinel;
import io.tieredcache.testkit.RedisServer;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.redisson.config.Config;

/** A replica takes over, without the primary's last changes. */
class SentinelTest {
  private static final List<Integer> CHANGED = keys(0, 30);
  private static final List<Integer> UNTOUCHED = keys(100, 3_000);

  @AutoClose private final Shop shop = new Shop();
  @AutoClose private final RedisSentinel redis = RedisSentinel.start();

  /** Redisson's default read mode sends reads to replicas. */
  private ManagerBuilder builder() {
    Config config = new Config().setNettyThreads(2);
    config
        .useSentinelServers()
        .setMasterName(redis.masterName())
        .setSentinelAddresses(redis.sentinelUris());
    return shop.builder().redis(config).redisTimeout(ofSeconds(2));
  }

  @Test
  void aLostTailIsReplayedAndTheRestStaysWarm() {
    Node writer = shop.start(builder().bus(bus())).awaitHealth();
    Node reader = shop.start(builder().bus(bus())).awaitHealth();
    Node departed = shop.start(builder().bus(bus())).awaitHealth();
    writer.warm(keys(0, 3_000));
    redis.awaitReplication();

    redis.cutReplication();
    CHANGED.forEach(key -> departed.update(key, "new"));
    departed.close();
    assertThat(reader.held(CHANGED)).as("a lagging replica is never read").isZero();
    try (Traffic traffic = new Traffic(writer, keys(30, 60))) {
      traffic.awaitChanges(30);
      redis.killPrimary();
      eventually()
          .until(
              () -> {
                assertThat(reader.cache().getAllPresent(CHANGED)).doesNotContainValue("old");
                return reader.held(UNTOUCHED) == UNTOUCHED.size();
              });
      writer.awaitHealth();
      traffic.awaitChanges(30);
    }
    writer.awaitHealth();
    reader.awaitHealth().assertCurrent(keys(0, 100));
    shop.nodeWithoutKafka(redis.primary().uri()).assertCurrent(keys(0, 100));
  }

  @Test
  void changesThatADeposedPrimaryTakesReachItsSuccessor() {
    Node follower = shop.start(builder().bus(bus())).awaitHealth();
    Node straggler = shop.node(redis.primary().uri());
    straggler.warm(keys(0, 3_000));
    redis.awaitReplication();

    redis.cutReplication();
    straggler.put(0, "new");
    RedisServer successor = redis.failover();
    Node pioneer = shop.node(successor.uri());
    pioneer.warm(keys(1, 2));
    straggler.put(1, "new");

    eventually().untilAsserted(() -> pioneer.assertCurrent(CHANGED));
    follower.awaitHealth().assertCurrent(CHANGED);
    assertThat(pioneer.held(UNTOUCHED)).isEqualTo(UNTOUCHED.size());
  }
}
