package io.tieredcache.spring;

import static io.tieredcache.spring.Apps.bootType;
import static io.tieredcache.spring.Apps.cache;
import static io.tieredcache.spring.Instance.A;
import static io.tieredcache.spring.Instance.B;
import static io.tieredcache.spring.Instance.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import com.example.shop.Brand;
import com.example.shop.Brands;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.testkit.RedisServer;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.test.util.ReflectionTestUtils;

/** Any instance lists and clears every cache. */
class CachesEndpointTest {
  private static final Class<?> ENDPOINT =
      bootType("actuate.cache.CachesEndpoint", "cache.actuate.endpoint.CachesEndpoint");

  private final ApplicationContextRunner app =
      Apps.caching().withPropertyValues("tieredcache.redis=" + RedisServer.shared().uri());
  private final ApplicationContextRunner exposed =
      app.withConfiguration(
              AutoConfigurations.of(
                  bootType(
                      "actuate.autoconfigure.cache.CachesEndpointAutoConfiguration",
                      "cache.autoconfigure.CachesEndpointAutoConfiguration")))
          .withPropertyValues("management.endpoints.web.exposure.include=caches");

  private static boolean clear(BeanFactory beans, String name) {
    return ReflectionTestUtils.invokeMethod(beans.getBean(ENDPOINT), "clearCache", name, null);
  }

  interface Repository {
    @Cacheable("declared")
    int count();
  }

  @CacheConfig(cacheNames = "inherited")
  static class Service implements Runnable {
    @Override
    @CacheEvict(allEntries = true)
    public void run() {}

    @Cacheable(cacheNames = "foreign", cacheManager = "other")
    public int foreign() {
      return 1;
    }
  }

  @Test
  void aNewInstanceListsTheCachesOfItsSettingsAndAnnotations() {
    Apps.withStub(app, Repository.class, Map.of())
        .withBean(Service.class)
        .withPropertyValues("spring.cache.cache-names=first,second")
        .run(
            context ->
                assertThat(context.getBean(CacheManager.class).getCacheNames())
                    .containsExactly("declared", "first", "inherited", "second"));
  }

  @Test
  void aNewInstanceClearsACacheThatAnotherNamedAtRunTime() {
    exposed.run(
        first -> {
          cache(first, "tenant-7").put("key", "old");
          exposed.run(
              second -> {
                await().atMost(PATIENCE).until(() -> clear(second, "tenant-7"));
                assertThat(second.getBean(CacheManager.class).getCacheNames())
                    .containsExactly("tenant-7");
              });
          first.getBean(TieredCacheManager.class).sync();
          assertThat(cache(first, "tenant-7").get("key")).isNull();
        });
  }

  @Test
  void aRegionIsListedAndClearedForAllInstances() throws Exception {
    Brands brands = B.context.getBean(Brands.class);
    brands.save(new Brand(77, "Old"));
    JdbcTemplate database = B.context.getBean(JdbcTemplate.class);
    await()
        .atMost(PATIENCE)
        .until(
            () -> {
              String read = brands.findById(77L).orElseThrow().getName();
              database.update("update brand set name = name || '!' where id = 77");
              return brands.findById(77L).orElseThrow().getName().equals(read);
            });
    database.update("update brand set name = 'New' where id = 77");

    assertThat(A.get("/actuator/caches").body()).contains("\"brands\"", "\"products\"");
    assertThat(clear(A.context, "brands")).isTrue();

    assertThat(brands.findById(77L).orElseThrow().getName()).isEqualTo("New");
    assertThatIllegalStateException()
        .isThrownBy(() -> A.cache("brands").put(77L, "not a row"))
        .withMessageContainingAll("brands", "another name");
  }

  @Test
  void cachesBuiltInCodeAreClearedBesideAnotherProvider() {
    exposed
        .withPropertyValues("spring.cache.type=simple")
        .run(
            context -> {
              TieredCache<String, String> own =
                  context
                      .getBean(TieredCacheManager.class)
                      .cache("own", String.class, String.class)
                      .build();
              own.put("key", "old");

              assertThat(clear(context, "own")).isTrue();

              assertThat(own.getIfPresent("key")).isNull();
              assertThat(context.getBean(CacheManager.class))
                  .isInstanceOf(ConcurrentMapCacheManager.class);
            });
  }
}
