package io.tieredcache.metrics;

import static io.tieredcache.Nodes.eventually;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tieredcache.BloomGuard;
import io.tieredcache.CacheBuilder;
import io.tieredcache.Database;
import io.tieredcache.Database.Gate;
import io.tieredcache.FakeTime;
import io.tieredcache.Health;
import io.tieredcache.LoadException;
import io.tieredcache.Nodes;
import io.tieredcache.Style;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.CacheAccess;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TieredCacheMetricsTest {
  @RegisterExtension final Nodes nodes = new Nodes();
  private final Database<Integer, String> database = new Database<>();
  private final MeterRegistry registry = new SimpleMeterRegistry();

  private static CacheBuilder<Integer, String> rows(TieredCacheManager node) {
    return node.cache("rows", Integer.class, String.class);
  }

  private TieredCacheManager metered(TieredCacheManager manager) {
    // docs:start metrics
    new TieredCacheMetrics(manager).bindTo(registry);
    // docs:end
    return manager;
  }

  private double value(String name, String... tags) {
    return registry.get(name).tags(tags).meter().measure().iterator().next().getValue();
  }

  @ParameterizedTest
  @EnumSource
  void countsReadsByTierAndChanges(Style style) {
    TieredCache<Integer, String> cache = style.build(rows(metered(nodes.start())), database);
    TieredCache<Integer, String> other = rows(nodes.startWithoutChannels(builder -> {})).build();
    database.set(1, "loaded");
    other.put(2, "in Redis");
    other.put(3, "backup");
    other.expire(3);
    nodes.sync();

    Stream.of(1, 1, 1, 2, 3).forEach(id -> style.get(cache, id));
    style.put(cache, 4, "put");

    assertThat(value("cache.gets", "cache", "rows", "result", "hit")).isEqualTo(4);
    assertThat(value("cache.gets", "cache.manager", nodes.namespace(), "result", "miss")).isOne();
    assertThat(value("tiered.cache.hits", "tier", "l1")).isEqualTo(2);
    assertThat(value("tiered.cache.hits", "tier", "l2")).isOne();
    assertThat(value("tiered.cache.hits", "tier", "backup")).isOne();
    assertThat(cache.stats().hitRate()).isEqualTo(0.8);
    assertThat(value("cache.puts")).isOne();
    assertThat(value("tiered.cache.repairs")).isEqualTo(3);
    assertThat(value("tiered.cache.redis.requests")).isPositive();
    eventually(() -> assertThat(value("cache.load", "result", "success")).isEqualTo(2));
    eventually(() -> assertThat(value("cache.size")).isEqualTo(3));
  }

  @Test
  void timesLoadsAndCountsRefusedFills() {
    FakeTime time = new FakeTime();
    TieredCache<Integer, String> cache = rows(metered(nodes.start(time))).build(database);
    Gate gate = database.holdNextQuery();
    CompletableFuture<String> read = cache.async().get(1);
    gate.awaitQuery();
    time.advance(Duration.ofMillis(250));
    cache.invalidate(1);
    gate.open();
    read.join();

    Timer latency = registry.get("tiered.cache.load.latency").tag("result", "success").timer();
    assertThat(latency.count()).isOne();
    assertThat(latency.max(TimeUnit.MILLISECONDS)).isEqualTo(250);
    assertThat(value("cache.load.duration")).isEqualTo(0.25);
    assertThat(value("tiered.cache.fills.refused")).isOne();
    assertThat(value("tiered.cache.invalidations")).isOne();
  }

  @Test
  void showsRejectionsTheBreakerAndHealth() {
    TieredCacheManager node = metered(nodes.start());
    TieredCache<Integer, String> cache =
        rows(node)
            .keyValidator(id -> id > 0)
            .bloomGuard(BloomGuard.of(1_000, () -> Stream.of(1)))
            .circuitBreaker(1, Duration.ofHours(1))
            .build(database);
    eventually(() -> assertThat(value("tiered.cache.degraded", "part", "bloom_filter")).isZero());
    assertThat(value("tiered.cache.breaker", "state", "closed")).isOne();
    database.failWith(new IOException("down"));
    Instant before = Instant.now();

    cache.get(-1);
    cache.get(2);
    for (int call = 0; call < 2; call++) {
      assertThatThrownBy(() -> cache.get(1)).isInstanceOf(LoadException.class);
    }

    for (String guard : new String[] {"validator", "bloom", "breaker"}) {
      assertThat(value("tiered.cache.rejections", "guard", guard)).as(guard).isOne();
    }
    assertThat(value("cache.load", "result", "failure")).isOne();
    assertThat(value("tiered.cache.breaker", "state", "open")).isOne();
    assertThat(value("tiered.cache.breaker", "state", "closed")).isZero();
    assertThat(value("tiered.cache.degraded", "part", "origin")).isOne();
    Health.Problem problem = node.health().problems().get(0);
    assertThat(problem.detail()).contains("rows", "circuit breaker");
    assertThat(problem.since()).isBetween(before, Instant.now());
  }

  @Test
  void aCachesMetersBearTheTagsThatSpringBootGivesOthers() {
    TieredCacheManager node = nodes.start();
    rows(node).build();
    new TieredCacheMetrics(node).bindTo(registry);

    assertThat(registry.get("cache.size").gauge().getId().getTags())
        .containsExactlyInAnyOrderElementsOf(
            Tags.of("cache", "rows", "name", "rows", "cache.manager", node.namespace()));
  }

  @Test
  void followsCachesAsTheyAreBuiltAndClosed() {
    TieredCacheManager node = nodes.start();
    TieredCache<Integer, String> first = rows(node).build();
    TieredCacheMetrics metrics = new TieredCacheMetrics(node, Tags.of("cache.manager", "main"));
    metrics.bindTo(registry);
    metrics.bindTo(registry);
    first.put(1, "put");
    assertThat(value("cache.puts", "cache.manager", "main")).isOne();

    CacheAccess.of(first).close();
    assertThat(registry.find("cache.puts").meters()).isEmpty();

    rows(node).build(database).get(2);
    assertThat(value("cache.puts")).isZero();
    assertThat(value("tiered.cache.load.latency", "result", "success")).isOne();

    node.close();
    assertThat(registry.getMeters()).noneMatch(meter -> meter.getId().getTag("cache") != null);
  }

  @Test
  void everyMeterIsDocumented() throws IOException {
    rows(metered(nodes.start(Nodes.Store.IN_PROCESS))).build();
    assertThat(Files.readString(Path.of("../docs/metrics.md")))
        .contains(
            registry.getMeters().stream()
                .map(meter -> "`" + meter.getId().getName() + "`")
                .collect(toSet()));
  }

  @Test
  void hitAllocatesNothing() {
    TieredCache<Integer, String> cache =
        rows(metered(nodes.start()))
            .keyValidator(id -> id > 0)
            .bloomGuard(BloomGuard.of(1_000, () -> Stream.of(1)))
            .refreshAhead(Duration.ofMinutes(1))
            .build(database);
    cache.put(1, "hot");
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    // The first rounds size the counters' and Caffeine's buffers.
    eventually(
        () -> {
          long before = threads.getCurrentThreadAllocatedBytes();
          for (int i = 0; i < 50_000; i++) {
            cache.get(1);
            cache.get(1, database);
            cache.getIfPresent(1);
          }
          long allocated = threads.getCurrentThreadAllocatedBytes() - before;
          assertThat(allocated).isZero();
        });
    assertThat(value("tiered.cache.hits", "tier", "l1")).isGreaterThanOrEqualTo(150_000);
  }
}
