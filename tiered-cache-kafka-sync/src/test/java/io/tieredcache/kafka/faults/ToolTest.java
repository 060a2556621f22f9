package io.tieredcache.kafka.faults;

import static io.tieredcache.kafka.faults.Shop.bus;
import static io.tieredcache.kafka.faults.Shop.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.adapter.NamespaceAccess;
import io.tieredcache.adapter.NamespaceAccess.Outcome;
import io.tieredcache.spi.Finding;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What the command-line tool does through Kafka. */
class ToolTest {
  @AutoClose private final Shop shop = new Shop();

  private Outcome evict(String redisUri, String key) {
    try (NamespaceAccess tool =
        NamespaceAccess.open(shop.builder().redis(redisUri).bus(bus()), "test")) {
      return tool.invalidate("prices", List.of(key));
    }
  }

  private List<String> remedies() {
    return bus().check(shop.namespace).stream()
        .map(Finding::remedy)
        .filter(Objects::nonNull)
        .toList();
  }

  @Test
  void anEvictionReachesAnotherSiteEvenIfTheToolsRedisIsDown() {
    Node elsewhere = shop.node(RedisServer.shared().uri());
    elsewhere.warm(List.of(1, 2, 3));
    try (RedisServer own = RedisServer.start()) {
      assertThat(evict(own.uri(), "1")).isEqualTo(new Outcome(true, true, null, null));
      own.kill();
      assertThat(evict(own.uri(), "2"))
          .returns(false, Outcome::inRedis)
          .returns(true, Outcome::onBus);
    }

    eventually()
        .untilAsserted(
            () ->
                assertThat(elsewhere.cache().getAllPresent(List.of(1, 2, 3))).containsOnlyKeys(3));
  }

  @Test
  void theTopicThatANodeCreatesLacksOnlyReplicas() {
    assertThat(remedies()).singleElement().asString().contains("check the namespace");

    shop.node(RedisServer.shared().uri());

    eventually()
        .untilAsserted(
            () -> assertThat(remedies()).singleElement().asString().contains("three replicas"));
  }

  @Test
  void eachHarmfulSettingOfATopicHasItsRemedy() throws Exception {
    NewTopic topic =
        new NewTopic(shop.topic, 1, (short) 1)
            .configs(
                Map.of(
                    "retention.ms", "60000",
                    "retention.bytes", "1000000",
                    "cleanup.policy", "compact",
                    "max.message.bytes", "1000"));
    try (Admin admin =
        Admin.create(Map.of("bootstrap.servers", KafkaServer.shared().bootstrapServers()))) {
      admin.createTopics(List.of(topic)).all().get();
    }

    eventually()
        .untilAsserted(
            () ->
                assertThat(String.join(" ", remedies()))
                    .contains(
                        "retention.ms=86400000",
                        "retention.bytes=",
                        "cleanup.policy=delete",
                        "max.message.bytes=",
                        "LogAppendTime"));
  }
}
