package io.tieredcache.spring;

import static io.tieredcache.spring.Instance.A;
import static io.tieredcache.spring.Instance.B;
import static io.tieredcache.spring.Instance.PATIENCE;
import static io.tieredcache.spring.Instance.newProduct;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.example.reloaded.Reloaded;
import com.example.shop.Brand;
import com.example.shop.Brands;
import com.example.shop.Offer;
import io.micrometer.core.instrument.MeterRegistry;
import io.tieredcache.testkit.ChildJvm;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** What an operator sees, in good times and in an outage. */
class OperationsTest {

  @Test
  void theShopOutlivesRedisAndStaysReady() throws Exception {
    long id = newProduct();
    B.catalog.find(id);
    assertThat(A.get("/actuator/health/tieredCache").body()).contains("\"UP\"");

    A.redisLink.cut();
    try {
      await().atMost(PATIENCE).until(() -> !A.manager.health().isHealthy());
      for (Style style : Style.values()) {
        long other = newProduct();
        assertThat(style.read(A, other)).as("%s", style).isEqualTo(new Offer(other, 10));
        assertThat(style.read(A, other, Instance::mustNotRun)).isEqualTo(new Offer(other, 10));
      }
      assertThat(A.methods.strict(id, () -> "first")).isEqualTo("first");
      assertThat(A.methods.strict(id, () -> "second")).isEqualTo("second");
      A.catalog.reprice(id, 12);
      await()
          .atMost(PATIENCE)
          .untilAsserted(() -> assertThat(B.catalog.find(id)).contains(new Offer(id, 12)));

      for (String path : List.of("/actuator/health", "/actuator/health/readiness")) {
        HttpResponse<String> health = A.get(path);
        assertThat(health.statusCode()).isEqualTo(200);
        assertThat(health.body()).contains("DEGRADED", "REDIS");
      }
    } finally {
      A.redisLink.restore();
      A.awaitHealth();
    }
    assertThat(A.catalog.find(id)).contains(new Offer(id, 12));
  }

  @Test
  void hibernateSharesTheManager() {
    Brands onA = A.context.getBean(Brands.class);
    Brands onB = B.context.getBean(Brands.class);
    onA.save(new Brand(1, "Acme"));

    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () -> {
              assertThat(onB.findById(1L).orElseThrow().getName()).isEqualTo("Acme");
              assertThat(B.manager.caches())
                  .anyMatch(cache -> cache.name().contains("brands") && cache.stats().hits() > 0);
            });

    onA.save(new Brand(1, "Renamed"));
    assertThat(onB.findById(1L).orElseThrow().getName()).isEqualTo("Renamed");
  }

  @Test
  void aMissIsObservedWithBootsRegistry() {
    A.cache("observed").get("key", () -> "loaded");

    MeterRegistry meters = A.context.getBean(MeterRegistry.class);
    for (String step : List.of("read", "redis", "load")) {
      assertThat(meters.get("tiered.cache." + step).tag("cache", "observed").timers())
          .anyMatch(timer -> timer.count() > 0);
    }
  }

  @Test
  void aCacheMadeOnDemandHasMeters() {
    A.cache("metered").put("key", "value");

    assertThat(
            A.context
                .getBean(MeterRegistry.class)
                .get("cache.puts")
                .tag("cache", "metered")
                .functionCounter()
                .count())
        .isEqualTo(1);
  }

  @Test
  void theManualShowsTheShopsSettings() throws IOException {
    assertThat(Files.readString(Path.of("../../docs/spring.md")))
        .contains(Files.readString(Path.of("../src/test/resources/application.yml")))
        .contains(Files.readString(Path.of("../src/test/resources/application.properties")));
  }

  @Test
  void valuesSurviveADevToolsRestart() {
    try (ChildJvm app =
        ChildJvm.start(
            Reloaded.class,
            "--spring.main.web-application-type=none",
            "--spring.main.banner-mode=off",
            "--spring.config.name=none",
            "--spring.application.name=" + UUID.randomUUID(),
            "--tieredcache.redis=" + RedisServer.shared().uri(),
            "--tieredcache.redis-timeout=10s")) {
      assertThat(app.receive(PATIENCE.multipliedBy(3)))
          .isEqualTo("first run: Note[writtenIn=first] by RestartClassLoader, 1 manager");
      assertThat(app.receive(PATIENCE))
          .isEqualTo("second run: Note[writtenIn=first] by RestartClassLoader, 1 manager");
    }
  }
}
