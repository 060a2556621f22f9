package io.tieredcache.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import io.tieredcache.BloomGuard;
import io.tieredcache.Lookup;
import io.tieredcache.ManagerBuilder;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.kafka.KafkaBus;
import io.tieredcache.metrics.TieredCacheMetrics;
import io.tieredcache.metrics.TieredCacheObservations;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisCluster;
import io.tieredcache.testkit.RedisSentinel;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.api.annotation.REntity;
import org.redisson.api.annotation.RId;
import org.redisson.config.Config;

/** What an application does, on the versions that this module's build has chosen. */
class ApplicationTest {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final String namespace = UUID.randomUUID().toString();

  @Test
  void twoNodesShareACacheWithAPasswordKafkaMetricsAndABloomGuard() {
    KafkaBus bus =
        KafkaBus.create(
            Map.of(
                "bootstrap.servers",
                KafkaServer.shared().bootstrapServers(),
                "request.timeout.ms",
                30_000));
    MeterRegistry registry = new SimpleMeterRegistry();
    try (RedisServer redis = RedisServer.startWithPassword("correct-horse");
        TieredCacheManager writer = node(b -> b.redis(withPassword(redis)).bus(bus));
        TieredCacheManager reader = node(b -> b.redis(withPassword(redis)).bus(bus))) {
      new TieredCacheMetrics(reader).bindTo(registry);
      ObservationRegistry observations = ObservationRegistry.create();
      observations
          .observationConfig()
          .observationHandler(new DefaultMeterObservationHandler(registry));
      new TieredCacheObservations(reader).bindTo(observations);
      TieredCache<Long, String> names =
          reader
              .cache("names", Long.class, String.class)
              .bloomGuard(BloomGuard.of(100, () -> Stream.of(7L)))
              .build(id -> "Lamp");
      eventually().until(() -> reader.health().isHealthy() && writer.health().isHealthy());
      for (int i = 0; i < 1_000; i++) { // A hot key takes other paths.
        assertThat(names.get(7L)).isEqualTo("Lamp");
      }

      redis.command("SCRIPT", "FLUSH");
      names(writer).put(7L, "Desk");
      reader.sync();

      assertThat(names.get(7L)).isEqualTo("Desk");
      assertThat(names.hottestKeys(1)).containsExactly(7L);
      assertThat(writer.health().problems()).isEmpty();
      eventually().until(() -> names.lookup(8L).source() == Lookup.Source.GUARD);
      eventually().until(() -> writer.stats().eventsPublished() > 0);
      assertThat(registry.get("cache.gets").tag("result", "hit").functionCounter().count())
          .isGreaterThan(900);
      assertThat(registry.get("tiered.cache.read").tag("source", "origin").timer().count())
          .isPositive();
    }
  }

  @Test
  void aNodeThatStartsWithoutRedisJoinsItAndOutlivesALostSocket() {
    try (Link link = Link.to(RedisServer.shared())) {
      link.cut();
      try (TieredCacheManager node = node(builder -> builder.redis(link.redisUri()))) {
        TieredCache<Long, String> names = names(node);
        for (String name : new String[] {"Lamp", "Desk"}) {
          link.cut();
          link.restore();
          eventually().until(() -> names.compute(7L, (id, old) -> name).equals(name));
        }
      }
    }
  }

  @Test
  void aClusterWorksByItsPlainAddress() {
    try (RedisCluster cluster = RedisCluster.start()) {
      assertShared(builder -> builder.redis(cluster.uris().get(0)));
    }
  }

  @Test
  void sentinelWorks() {
    try (RedisSentinel group = RedisSentinel.start()) {
      Config config = new Config();
      config
          .useSentinelServers()
          .setMasterName(group.masterName())
          .addSentinelAddress(group.sentinelUris().toArray(String[]::new));
      assertShared(builder -> builder.redis(config));
    }
  }

  /** This module gets Redisson only through ours, so our exclusions apply to it. */
  @Test
  void theApplicationsOwnRedissonIsWholeAndCanBeBorrowed() {
    Config config = new Config();
    config.useSingleServer().setAddress(RedisServer.shared().uri());
    RedissonClient client = Redisson.create(config);
    try {
      assertShared(builder -> builder.redis(client));

      client.getBucket(namespace).set("Lamp");
      assertThat(client.reactive().getBucket(namespace).get().block()).isEqualTo("Lamp");
      assertThat(client.rxJava().getBucket(namespace).get().blockingGet()).isEqualTo("Lamp");
      client.getLiveObjectService().registerClass(Shelf.class);
      assertThat(client.getLiveObjectService().isClassRegistered(Shelf.class)).isTrue();
    } finally {
      client.shutdown(0, 2, TimeUnit.SECONDS);
    }
  }

  private void assertShared(UnaryOperator<ManagerBuilder> servers) {
    try (TieredCacheManager writer = node(servers);
        TieredCacheManager reader = node(servers)) {
      TieredCache<Long, String> written = names(writer);
      TieredCache<Long, String> read = names(reader);
      eventually().until(() -> reader.health().isHealthy() && writer.health().isHealthy());
      Map<Long, String> rows = Map.of(1L, "Lamp", 2L, "Desk", 3L, "Rug ".repeat(20_000));

      written.putAll(rows);

      assertThat(read.getAllPresent(rows.keySet())).isEqualTo(rows);
    }
  }

  private TieredCacheManager node(UnaryOperator<ManagerBuilder> servers) {
    return servers.apply(TieredCacheManager.builder(namespace)).redisTimeout(PATIENCE).build();
  }

  private static TieredCache<Long, String> names(TieredCacheManager node) {
    return node.cache("names", Long.class, String.class).build();
  }

  private static String withPassword(RedisServer redis) {
    return "redis://:correct-horse@127.0.0.1:" + redis.port();
  }

  private static ConditionFactory eventually() {
    return await().atMost(PATIENCE).pollInSameThread().ignoreExceptions();
  }

  /** A live object, for which Redisson needs Byte Buddy and Jodd. */
  @REntity
  public static class Shelf {
    @RId private String id = "";

    public String getId() {
      return id;
    }

    public void setId(String id) {
      this.id = id;
    }
  }
}
