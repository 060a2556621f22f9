package io.tieredcache.config;

import static io.tieredcache.config.Recorder.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.common.base.Splitter;
import com.google.common.base.Throwables;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.testkit.RedisCluster;
import io.tieredcache.testkit.RedisServer;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ManagerSettingsTest {
  @TempDir Path folder;

  @Test
  void theBuilderReadsSettings() {
    System.setProperty("tieredcache.redis", "in-process");
    try {
      // docs:start settings-builder
      Settings settings = Settings.load();
      try (TieredCacheManager manager = settings.managerBuilder("shop").build()) {
        TieredCache<Long, String> names =
            settings.configure(manager.cache("names", Long.class, String.class)).build();
        names.put(7L, "Lamp");
        assertThat(names.get(7L)).isEqualTo("Lamp");
      }
      // docs:end
    } finally {
      System.clearProperty("tieredcache.redis");
    }
  }

  @Test
  void nodesShareTheRedisOfAUri() {
    assertShared(RedisServer.shared().uri());
  }

  @Test
  void nodesShareTheClusterOfARedissonFile() throws IOException {
    try (RedisCluster cluster = RedisCluster.start()) {
      String yaml = "clusterServersConfig:\n  nodeAddresses: [\"" + cluster.uris().get(0) + "\"]\n";
      assertShared(Files.writeString(folder.resolve("my redisson.yaml"), yaml).toString());
    }
  }

  private static void assertShared(String redis) {
    String namespace = UUID.randomUUID().toString();
    Settings settings = settings("redis=" + redis, "redis-timeout=10s", "namespace=" + namespace);
    try (TieredCacheManager a = settings.managerBuilder("a").build();
        TieredCacheManager b = settings.managerBuilder("b").build()) {
      a.cache("c", String.class, String.class).build().put("k", "v");

      assertThat(b.namespace()).isEqualTo(namespace);
      assertThat(b.cache("c", String.class, String.class).build().get("k")).isEqualTo("v");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "namespace=shop, tieredcache.redis is not set",
    "redis=localhost:6379, redis://host:6379",
    "redis=gone.yaml, gone.yaml",
    "redis=in-process kafka=127.0.0.1:9, needs a Redis",
    "redis=in-process kafka-topic=t, tieredcache.kafka is not",
    "redis=in-process debezium-topics=t, needs tieredcache.kafka or",
    "redis=in-process debezium-whole-rows=t, debezium-topics is not",
    "redis=in-process debezium-topics=a/b debezium-kafka=127.0.0.1:9, tieredcache.debezium-topics",
    "redis=in-process debezium-topics=t debezium-kafka=127.0.0.1:9 debezium-decoder=java.lang.Object, a public RowDecoder",
    "redis=redis://127.0.0.1:9 kafka=127.0.0.1, tieredcache.kafka",
    "redis=redis://127.0.0.1:9 kafka=127.0.0.1:9 kafka-topic=a/b, tieredcache.kafka-topic",
    "redis=redis://127.0.0.1:9 kafka=127.0.0.1:9 kafka-properties.request.timeout.ms=x, request.timeout.ms"
  })
  void mistakesAreNamed(String lines, String hint) {
    Settings settings = settings(Splitter.on(' ').splitToList(lines).toArray(String[]::new));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> settings.managerBuilder("shop"))
        .withMessageContaining(hint);
  }

  @Test
  void anEmptyValueTurnsKafkaOff() {
    Settings settings = settings("redis=in-process", "kafka=");
    try (TieredCacheManager manager = settings.managerBuilder("shop").build()) {
      assertThat(manager.health().isHealthy()).isTrue();
    }
  }

  @Test
  void passwordsReachNoMessage() throws IOException {
    Path yaml = Files.writeString(folder.resolve("r.yaml"), "password: hunter2: [\n");
    for (String line :
        List.of(
            "redis=redis://:hunter2@127.0.0.1:9/db",
            "redis=:hunter2@127.0.0.1",
            "redis=\"redis://:hunter2@127.0.0.1:9\"",
            "redis-password=hunter2",
            "redis=" + yaml)) {
      Throwable failure = catchThrowable(() -> settings(line).managerBuilder("shop").build());

      assertThat(failure).isInstanceOf(IllegalArgumentException.class);
      assertThat(Throwables.getStackTraceAsString(failure)).doesNotContain("hunter2");
    }
    assertThat(settings("redis=redis://:hunter2@127.0.0.1").toString()).doesNotContain("hunter2");
  }

  @Test
  void theKafkaModuleIsNeededOnlyForKafka() throws Exception {
    List<URL> path = new ArrayList<>();
    for (String entry :
        Splitter.on(File.pathSeparator).split(System.getProperty("java.class.path"))) {
      if (!entry.contains("tiered-cache-kafka-sync")) {
        path.add(Path.of(entry).toUri().toURL());
      }
    }
    try (var loader =
        new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      Class<?> type = loader.loadClass(Settings.class.getName());
      var of = type.getMethod("of", Map.class);
      var builder = type.getMethod("managerBuilder", String.class);
      String redis = "redis://127.0.0.1:9";
      Object plain = of.invoke(null, Map.of("tieredcache.redis", redis));
      Object kafka =
          of.invoke(null, Map.of("tieredcache.redis", redis, "tieredcache.kafka", "127.0.0.1:9"));

      assertThat(builder.invoke(plain, "shop")).isNotNull();
      assertThat(catchThrowable(() -> builder.invoke(kafka, "shop")))
          .cause()
          .hasMessageContainingAll("tieredcache.kafka", "tiered-cache-kafka-sync");
    }
  }
}
