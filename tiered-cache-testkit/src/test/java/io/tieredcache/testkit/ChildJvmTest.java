package io.tieredcache.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.ConnectException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class ChildJvmTest {
  @Test
  void exchangesLinesExceptWhileFrozenAndReportsACrash() {
    try (ChildJvm child = ChildJvm.start(Echo.class, "> ")) {
      assertThat(child.ask("é")).isEqualTo("> é");

      for (int round = 0; round < 10; round++) {
        child.freeze();
        child.send("held");
        assertThatThrownBy(() -> child.receive(Duration.ofMillis(20)))
            .hasMessageContaining("nothing");
        child.thaw();
        assertThat(child.receive()).isEqualTo("> held");
      }

      assertThat(child.awaitExit()).isOne();
      assertThatThrownBy(child::receive).hasMessageContaining("out of input");
    }
  }

  @Test
  void aKilledJvmLeavesNoServerAndNoFiles() {
    try (ChildJvm owner = ChildJvm.start(FrozenRedisOwner.class)) {
      int port = Integer.parseInt(owner.receive());
      Path directory = Path.of(owner.receive());
      assertThat(directory).exists();

      owner.kill();
      await().until(() -> Files.notExists(directory));
      await()
          .untilAsserted(
              () ->
                  assertThatThrownBy(() -> new Socket(Ports.address(0).getAddress(), port).close())
                      .isInstanceOf(ConnectException.class));
    }
  }

  static final class Echo {
    public static void main(String[] args) {
      new BufferedReader(new InputStreamReader(System.in, UTF_8))
          .lines()
          .forEach(line -> System.out.println(args[0] + line));
      throw new IllegalStateException("out of input");
    }
  }

  static final class FrozenRedisOwner {
    public static void main(String[] args) throws IOException {
      RedisServer redis = RedisServer.start();
      redis.freeze();
      System.out.println(redis.port());
      System.out.println(redis.directory());
      System.in.readAllBytes();
    }
  }
}
