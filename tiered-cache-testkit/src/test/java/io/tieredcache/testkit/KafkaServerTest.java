package io.tieredcache.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class KafkaServerTest {
  @Test
  void starts() {
    KafkaServer.shared().createTopic("a", 2);
    assertThat(KafkaServer.shared().partitions("a")).isEqualTo(2);
    try (Link link = Link.to(RedisServer.shared())) {
      assertThat(RedisServer.shared().command("PING")).isEqualTo("PONG");
    }
  }
}
