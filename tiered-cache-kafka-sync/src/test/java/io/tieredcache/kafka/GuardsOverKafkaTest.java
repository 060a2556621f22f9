package io.tieredcache.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tieredcache.BloomGuard;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.metrics.TieredCacheMetrics;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class GuardsOverKafkaTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private final String namespace = "guards-" + UUID.randomUUID();

  // Without channels, so that Kafka is the first to bring a change.
  @AutoClose
  private static final RedisServer REDIS =
      RedisServer.start("user default on nopass ~* resetchannels +@all");

  @AutoClose private final TieredCacheManager writing = start();
  @AutoClose private final TieredCacheManager reading = start();

  private TieredCacheManager start() {
    String brokers = KafkaServer.shared().bootstrapServers();
    return TieredCacheManager.builder(namespace)
        .redis(REDIS.uri())
        .redisTimeout(Duration.ofSeconds(10))
        .bus(KafkaBus.create(Map.of("bootstrap.servers", brokers, "request.timeout.ms", "20000")))
        .build();
  }

  private static TieredCache<Integer, String> rows(TieredCacheManager node) {
    return node.cache("rows", Integer.class, String.class)
        .bloomGuard(BloomGuard.of(100_000, () -> Stream.of(0)))
        .build(id -> "row " + id);
  }

  @Test
  void bloomGuardDoesNotWaitForTheEventAndMetersShowItsLag() {
    MeterRegistry registry = new SimpleMeterRegistry();
    new TieredCacheMetrics(reading).bindTo(registry);
    TieredCache<Integer, String> writer = rows(writing);
    TieredCache<Integer, String> reader = rows(reading);
    await()
        .atMost(PATIENCE)
        .until(() -> writing.health().isHealthy() && reading.health().isHealthy());

    for (int id = 1; id <= 100; id++) {
      assertThat(reader.get(id)).isNull();
      writer.invalidate(id);
      assertThat(reader.get(id)).isEqualTo("row " + id);
    }

    FunctionTimer lag = registry.get("tiered.cache.invalidation.lag").functionTimer();
    await()
        .atMost(PATIENCE)
        .until(
            () -> {
              writer.invalidate(0);
              return lag.count() > 0 && lag.totalTime(TimeUnit.MILLISECONDS) > 0;
            });
  }
}
