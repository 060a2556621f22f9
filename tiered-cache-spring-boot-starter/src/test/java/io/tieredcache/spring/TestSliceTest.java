package io.tieredcache.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.example.shop.Brand;
import com.example.shop.Brands;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.config.Settings;
import io.tieredcache.testkit.RedisServer;
import jakarta.persistence.EntityManagerFactory;
import java.lang.annotation.Annotation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import javax.cache.configuration.MutableConfiguration;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.description.annotation.AnnotationDescription;
import net.bytebuddy.dynamic.loading.ClassLoadingStrategy;
import org.junit.jupiter.api.Test;
import org.redisson.api.RedissonClient;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.test.context.TestContext;
import org.springframework.test.context.TestContextManager;

/** Runs the shop's {@code @DataJpaTest}. Its files name a Redis and Kafka through variables. */
class TestSliceTest {

  /** The annotation is in another package on each line, so the test's class is made here. */
  private static void inSlice(Consumer<ApplicationContext> test, String... properties) {
    Class<? extends Annotation> slice =
        Apps.bootType(
                "test.autoconfigure.orm.jpa.DataJpaTest", "data.jpa.test.autoconfigure.DataJpaTest")
            .asSubclass(Annotation.class);
    Class<?> type =
        new ByteBuddy()
            .subclass(Object.class)
            .name("com.example.shop.Slice")
            .annotateType(
                AnnotationDescription.Builder.ofType(slice)
                    .define("showSql", false)
                    .defineArray("properties", properties)
                    .build())
            .make()
            .load(Brand.class.getClassLoader(), ClassLoadingStrategy.Default.WRAPPER_PERSISTENT)
            .getLoaded();
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    thread.setContextClassLoader(type.getClassLoader());
    try {
      TestContext context = new TestContextManager(type).getTestContext();
      try {
        test.accept(context.getApplicationContext());
      } finally {
        context.markApplicationContextDirty(null);
      }
    } finally {
      thread.setContextClassLoader(before);
    }
  }

  private static void useTheRegion(ApplicationContext context) {
    Brands brands = context.getBean(Brands.class);
    brands.save(new Brand(1, "Acme"));
    assertThat(brands.findById(1L)).isPresent();
    assertThat(brands.findById(1L)).isPresent();

    TieredCacheManager manager = context.getBean(TieredCacheManager.class);
    assertThat(manager.caches())
        .anyMatch(cache -> cache.name().equals("brands") && cache.stats().hits() > 0);
    assertThat(manager.namespace()).isEqualTo("shop");
    assertThat(context.getBean(Settings.class).isSet("products", "maximum-size")).isTrue();
  }

  @Test
  void aSliceTakesTheApplicationsSettingsButNotItsServers() throws Exception {
    try (RedisServer live = RedisServer.start()) {
      inSlice(TestSliceTest::useTheRegion, "REDIS_URL=" + live.uri());

      assertThat(live.command("DBSIZE")).isEqualTo(0L);
    }
  }

  @Test
  void aSliceLeavesTheApplicationsOwnClientAlone() {
    // A stub that answers nothing fails the start if the starter uses it.
    Apps.withStub(Apps.caching(), RedissonClient.class, Map.of())
        .withPropertyValues(EnableAutoConfiguration.ENABLED_OVERRIDE_PROPERTY + "=false")
        .run(
            context -> {
              Apps.cache(context, "notes").put("key", "value");
              assertThat(Apps.cache(context, "notes").get("key", String.class)).isEqualTo("value");
            });
  }

  @Test
  void hibernatesJCacheRouteRunsInProcessToo() throws Exception {
    try (RedisServer live = RedisServer.start()) {
      Path file =
          Files.writeString(
              live.directory().resolve("cache.properties"), "tieredcache.redis=" + live.uri());
      inSlice(
          context -> {
            var handed =
                (javax.cache.CacheManager)
                    context
                        .getBean(EntityManagerFactory.class)
                        .getProperties()
                        .get("hibernate.javax.cache.cache_manager");
            try (handed) {
              assertThat(handed.getURI()).isEqualTo(file.toUri());
              handed.createCache("rows", new MutableConfiguration<>()).put("key", "value");
            }
          },
          "spring.jpa.properties.hibernate.javax.cache.provider=io.tieredcache.jcache.TieredCachingProvider",
          "spring.jpa.properties.hibernate.javax.cache.uri=" + file.toUri());

      assertThat(live.command("DBSIZE")).isEqualTo(0L);
    }
  }

  @Test
  void aSliceUsesTheRedisThatTheTestItselfNames() throws Exception {
    try (RedisServer own = RedisServer.start()) {
      inSlice(
          TestSliceTest::useTheRegion,
          "spring.data.redis.url=" + own.uri(),
          "tieredcache.redis-timeout=10s");

      assertThat((List<?>) own.command("KEYS", "*:brands:*")).isNotEmpty();
    }
  }
}
