package io.tieredcache.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

class RedisServerTest {
  @Test
  void repliesKeepTheirTypesAndBytes() {
    RedisServer redis = RedisServer.shared();
    byte[] bytes = {0, '\r', '\n', -1};
    redis.binaryCommand("SET".getBytes(UTF_8), bytes, bytes);
    assertThat(redis.binaryCommand("GET".getBytes(UTF_8), bytes)).isEqualTo(bytes);
    assertThat(redis.command("EVAL", "return {1, 'é', false}", "0"))
        .isEqualTo(Arrays.<Object>asList(1L, "é", null));
    assertThatThrownBy(() -> redis.command("NOPE")).isInstanceOf(RedisServer.ErrorReply.class);
    assertThatThrownBy(redis::kill).hasMessageContaining("shared");
  }

  @Test
  void aRestartKeepsOnlyWhatWasSaved() {
    // docs:start testkit-restart
    try (RedisServer redis = RedisServer.start("maxmemory 64mb")) {
      redis.command("SET", "price", "10");
      redis.command("SAVE");
      redis.command("SET", "price", "12");
      redis.restart();
      assertThat(redis.command("GET", "price")).isEqualTo("10");
    }
    // docs:end
  }

  @Test
  void aFrozenServerAnswersOnceThawedAndAClosedOneLeavesNothing() throws Exception {
    RedisServer redis = RedisServer.start();
    try (redis) {
      redis.freeze();
      var reply = CompletableFuture.supplyAsync(() -> redis.command("PING"));
      assertThatThrownBy(() -> reply.get(100, MILLISECONDS)).isInstanceOf(TimeoutException.class);
      redis.thaw();
      assertThat(reply.get()).isEqualTo("PONG");
    }
    assertThatThrownBy(() -> redis.command("PING")).isInstanceOf(UncheckedIOException.class);
    assertThat(redis.directory()).doesNotExist();
  }

  @Test
  void servesTlsWithAPassword() {
    try (RedisServer redis = RedisServer.startWithTls("a \"secret\"")) {
      assertThat(redis.uri()).startsWith("rediss://127.0.0.1:");
      assertThat(redis.text("CONFIG", "GET", "requirepass")).contains("a \"secret\"");
    }
  }

  @Test
  void aBadSettingIsNamed() {
    assertThatThrownBy(() -> RedisServer.start("no-such-setting 1"))
        .hasMessageContaining("no-such-setting");
  }
}
