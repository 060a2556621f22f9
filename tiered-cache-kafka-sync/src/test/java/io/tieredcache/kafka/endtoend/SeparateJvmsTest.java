package io.tieredcache.kafka.endtoend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tieredcache.testkit.ChildJvm;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Four nodes, each in a JVM of its own, on real Redis and Kafka. */
class SeparateJvmsTest {
  private final List<ChildJvm> jvms = new ArrayList<>();

  @AfterEach
  void stop() {
    jvms.forEach(ChildJvm::close);
  }

  @Test
  void aStampedeOnAColdKeyCausesOneLoadAndAChangeReachesAll() {
    String namespace = "test-" + UUID.randomUUID();
    String redis = RedisServer.shared().uri();
    String kafka = KafkaServer.shared().bootstrapServers();
    for (int i = 0; i < 4; i++) {
      List<String> options = new ArrayList<>(ChildJvm.QUICK_START);
      if (i == 0) { // Another generator of identity hashes.
        options.addAll(List.of("-XX:+UnlockExperimentalVMOptions", "-XX:hashCode=0"));
      }
      jvms.add(ChildJvm.start(options, Shop.class, namespace, redis, kafka));
    }
    assertThat(Set.copyOf(askAll("hash"))).hasSizeGreaterThan(1);

    assertThat(askAll("stampede")).containsOnly("waiting");
    await().atMost(Duration.ofSeconds(20)).until(() -> askAll("loads").contains("1"));
    List<String> answers = askAll("finish");

    assertThat(askAll("loads")).containsExactlyInAnyOrder("1", "0", "0", "0");
    long loader = jvms.get(askAll("loads").indexOf("1")).pid();
    assertThat(answers).containsOnly("64 x [loaded by " + loader + "]");
    assertThat(askAll("source")).containsOnly("L1");

    assertThat(jvms.get(0).ask("invalidate")).isEqualTo("invalidated");
    await()
        .atMost(Duration.ofSeconds(20))
        .untilAsserted(() -> assertThat(askAll("source")).containsOnly("NONE"));
  }

  private List<String> askAll(String line) {
    jvms.forEach(jvm -> jvm.send(line));
    return jvms.stream().map(jvm -> jvm.receive(Duration.ofSeconds(90))).toList();
  }
}
