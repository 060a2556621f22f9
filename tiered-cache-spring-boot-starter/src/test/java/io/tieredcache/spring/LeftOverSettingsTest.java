package io.tieredcache.spring;

import static io.tieredcache.spring.Apps.cache;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.EntryAccess;
import io.tieredcache.testkit.RedisServer;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import javax.cache.configuration.MutableConfiguration;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** What an application set for its former cache is honoured, or named at the start. */
@ExtendWith(OutputCaptureExtension.class)
class LeftOverSettingsTest {
  private final ApplicationContextRunner app =
      Apps.caching().withPropertyValues("tieredcache.redis=in-process");
  private final ApplicationContextRunner onSpringsRedis =
      Apps.caching().withPropertyValues("spring.data.redis.url=" + RedisServer.shared().uri());

  @SuppressWarnings("unchecked")
  private static Duration lifeIn(BeanFactory beans, String name) {
    Cache cache = cache(beans, name);
    cache.put("key", "value");
    return EntryAccess.of((TieredCache<Object, Object>) cache.getNativeCache())
        .remainingLife("key");
  }

  @Test
  void springsTimeToLiveHoldsUnlessOursIsSet() {
    app.withPropertyValues(
            "spring.cache.redis.timeToLive=7200000", "tieredcache.caches.own.time-to-live=5h")
        .run(
            context -> {
              assertThat(lifeIn(context, "any").toMinutes()).isBetween(100L, 120L);
              assertThat(lifeIn(context, "own").toMinutes()).isBetween(260L, 300L);
            });
    app.withPropertyValues("spring.cache.redis.time-to-live=0")
        .run(context -> assertThat(lifeIn(context, "any").toDays()).isGreaterThan(3650));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void nullsAreCachedOnlyIfTheyWereBefore(boolean cached) {
    app.withPropertyValues("spring.cache.redis.cache-null-values=" + cached)
        .run(
            context -> {
              Cache notes = cache(context, "notes");
              notes.get("key", () -> null);
              assertThat(notes.get("key", () -> "found")).isEqualTo(cached ? null : "found");
            });
  }

  @Test
  void aKeyPrefixStillKeepsDeploymentsApart() {
    onSpringsRedis
        .withPropertyValues("spring.cache.redis.key-prefix=staging:")
        .run(context -> cache(context, "notes").put("key", "staging"));

    Map.of("staging:", true, "live:", false)
        .forEach(
            (prefix, sees) ->
                onSpringsRedis
                    .withPropertyValues("spring.cache.redis.key-prefix=" + prefix)
                    .run(
                        context ->
                            assertThat(cache(context, "notes").get("key") != null)
                                .isEqualTo(sees)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "spring.cache.redis.ttl",
        "spring.cache.redis.use-key-prefix",
        "spring.cache.caffeine.spec",
        "spring.data.redis.hots",
        "spring.data.redis.lettuce.pool.max-active",
        "spring.redis.host",
        "spring.tieredcache.namespace",
        "spring.jpa.properties.tieredcache.defaults.time-to-live",
        "tiered-cache.defaults.time-to-live",
        "TIERED_CACHE_NAMESPACE",
        "tierdcache.namespace",
        "jetcache.remote.default.type"
      })
  void whatIsNotHonouredIsNamedWithoutItsValue(String key, CapturedOutput output) {
    onSpringsRedis
        .withPropertyValues(key + "=hunter2")
        .run(context -> assertThat(context).hasNotFailed());

    assertThat(output).contains(key).doesNotContain("hunter2");
  }

  @Test
  void whatIsHonouredIsNotNamed(CapturedOutput output) {
    onSpringsRedis
        .withInitializer(
            context ->
                context
                    .getEnvironment()
                    .getPropertySources()
                    .addFirst(
                        new SystemEnvironmentPropertySource(
                            "more-systemEnvironment",
                            Map.of("SPRING_CACHE_REDIS_TIME_TO_LIVE", "2h"))))
        .withPropertyValues(
            "spring.cache.cache-names[0]=a",
            "spring.cache.type=REDIS",
            "spring.data.redis.connectTimeout=9s")
        .run(context -> assertThat(lifeIn(context, "a").toMinutes()).isBetween(100L, 120L));

    assertThat(output).doesNotContain("Tiered Cache ignores", "is ignored");
  }

  @Test
  void anOverriddenRedisAndAnotherProvidersBeanAreNamed(CapturedOutput output) {
    app.withPropertyValues("spring.data.redis.host=127.0.0.1")
        .withBean("oldSizes", Caffeine.class, Caffeine::newBuilder)
        .run(context -> assertThat(context).hasNotFailed());

    assertThat(output).contains("spring.data.redis.host", "the bean oldSizes");
  }

  @Test
  void theManagerAnswersToBootsNameForIt() {
    app.run(
        context ->
            assertThat(context.getBean("cacheManager")).isSameAs(context.getBean("tieredCaches")));
  }

  private static <T> ApplicationContextRunner withCustomizer(
      ApplicationContextRunner app, Class<T> type, Consumer<javax.cache.CacheManager> customizer) {
    ProxyFactory proxies =
        new ProxyFactory(
            type,
            (MethodInterceptor)
                call -> {
                  customizer.accept((javax.cache.CacheManager) call.getArguments()[0]);
                  return null;
                });
    return app.withBean(type, () -> type.cast(proxies.getProxy()));
  }

  @Test
  void anotherProvidersJCacheManagerCanStillBeInjected() {
    Class<?> customizer =
        Apps.bootType(
            "autoconfigure.cache.JCacheManagerCustomizer",
            "cache.autoconfigure.JCacheManagerCustomizer");
    withCustomizer(
            app, customizer, manager -> manager.createCache("rows", new MutableConfiguration<>()))
        .run(
            context -> {
              assertThat(context.getBean(javax.cache.CacheManager.class).getCacheNames())
                  .containsExactly("rows");
              assertThat(context.getBean(CacheManager.class))
                  .isSameAs(context.getBean("tieredCaches"));
            });
  }

  @SpringBootConfiguration
  static class Nameless {}

  @Test
  void anApplicationWithoutANameIsKnownByItsMainClass() {
    new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(TieredCacheAutoConfiguration.class))
        .withUserConfiguration(Nameless.class)
        .withPropertyValues("tieredcache.redis=in-process")
        .run(
            context ->
                assertThat(context.getBean(TieredCacheManager.class).namespace())
                    .isEqualTo(Nameless.class.getName()));
  }
}
