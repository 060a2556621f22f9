package io.tieredcache.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.example.shop.Brand;
import com.example.shop.Offer;
import com.jayway.jsonpath.JsonPath;
import io.tieredcache.FakeTime;
import io.tieredcache.StoreException;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.adapter.EntryAccess;
import io.tieredcache.adapter.ManagerAccess;
import io.tieredcache.spi.ValueCodec;
import io.tieredcache.spring.internal.cache.SpringCache;
import io.tieredcache.spring.internal.settings.CacheMetadata;
import io.tieredcache.testkit.Link;
import io.tieredcache.testkit.RedisServer;
import jakarta.persistence.EntityManagerFactory;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.net.URL;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.target.SingletonTargetSource;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.context.runner.ContextConsumer;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.Caching;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.LoggingCacheErrorHandler;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Mono;

class AutoConfigurationTest {
  private final ApplicationContextRunner bare =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(TieredCacheAutoConfiguration.class, bootsCacheConfiguration()))
          .withPropertyValues("spring.application.name=app-" + UUID.randomUUID());
  private final ApplicationContextRunner on =
      bare.withPropertyValues("tieredcache.redis=in-process");

  private static Class<?> bootsCacheConfiguration() {
    String boot3 = "org.springframework.boot.autoconfigure.cache.CacheAutoConfiguration";
    String boot4 = "org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration";
    return ClassUtils.resolveClassName(ClassUtils.isPresent(boot3, null) ? boot3 : boot4, null);
  }

  @EnableCaching
  static class Enabled {}

  @EnableCaching
  static class Lenient implements CachingConfigurer {
    @Override
    public CacheErrorHandler errorHandler() {
      return new LoggingCacheErrorHandler();
    }
  }

  @ComponentScan(basePackageClasses = Offer.class, useDefaultFilters = false)
  static class Scanning {}

  static class Notes {
    @Cacheable(cacheNames = "notes", key = "'key'")
    public Object note(Supplier<?> body) {
      return body.get();
    }

    @Caching(
        put = @CachePut(cacheNames = "first", key = "'key'"),
        evict = {
          @CacheEvict(
              cacheNames = {"second", "third"},
              key = "'key'"),
          @CacheEvict(cacheNames = "fourth", allEntries = true)
        })
    public String changeAll() {
      return "new";
    }

    @CacheEvict(
        cacheNames = {"fifth", "sixth"},
        key = "'key'")
    public CompletableFuture<String> evictLater() {
      return CompletableFuture.completedFuture("done");
    }

    @CachePut(cacheNames = "seventh", key = "'key'")
    @CacheEvict(cacheNames = "eighth", key = "'key'")
    public CompletableFuture<String> changeLater(CompletableFuture<String> work) {
      return work;
    }

    @CachePut(cacheNames = "ninth", key = "'key'")
    @CacheEvict(cacheNames = "tenth", key = "'key'")
    public Mono<String> changeOnSubscribing() {
      return Mono.just("new");
    }
  }

  @Test
  void nothingStartsWithoutTheSetting() {
    bare.run(
        context ->
            assertThat(context)
                .doesNotHaveBean(TieredCacheManager.class)
                .doesNotHaveBean(CacheManager.class));
  }

  @Test
  void hibernateStartsWithoutTheSettingAndDoesNotCache() {
    var entities = new LocalContainerEntityManagerFactoryBean();
    entities.setDataSource(new DriverManagerDataSource("jdbc:h2:mem:"));
    entities.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
    entities.setPackagesToScan(Brand.class.getPackageName());

    bare.withBean(LocalContainerEntityManagerFactoryBean.class, () -> entities)
        .run(
            context ->
                assertThat(
                        context
                            .getBean(EntityManagerFactory.class)
                            .unwrap(SessionFactoryImplementor.class)
                            .getSessionFactoryOptions()
                            .isSecondLevelCacheEnabled())
                    .isFalse());
  }

  @Test
  void cachingWithoutTheSettingSaysSoRatherThanUsingRedissonsProvider() {
    bare.withUserConfiguration(Enabled.class)
        .run(
            context ->
                assertThat(context)
                    .getFailure()
                    .hasMessageContaining("tieredcache.redis is not set"));
  }

  @Test
  void theApplicationsOwnCachingConfigurationHolds() {
    on.withUserConfiguration(Lenient.class)
        .withBean(Notes.class)
        .run(
            context -> {
              assertThat(context)
                  .getBean(CacheManager.class)
                  .isSameAs(context.getBean("tieredCaches"));
              Notes notes = context.getBean(Notes.class);
              assertThat(context.getBean(CacheInterceptor.class).getErrorHandler())
                  .isInstanceOf(LoggingCacheErrorHandler.class);
              assertThat(notes.note(() -> "first")).isEqualTo(notes.note(() -> "second"));
            });
  }

  @Test
  void anotherCacheTypeOrManagerWins() {
    on.withUserConfiguration(Enabled.class)
        .withPropertyValues("spring.cache.type=simple")
        .run(
            context ->
                assertThat(context)
                    .getBean(CacheManager.class)
                    .isInstanceOf(ConcurrentMapCacheManager.class));
    on.withBean(ConcurrentMapCacheManager.class)
        .run(
            context -> {
              assertThat(context.getBean(CacheManager.class))
                  .isInstanceOf(ConcurrentMapCacheManager.class);
              assertThat(context).hasBean("tieredCaches");
            });
  }

  @Test
  void anExistingClientIsUsedAndLeftOpen() {
    Config config = new Config();
    config.useSingleServer().setAddress(RedisServer.shared().uri()).setConnectionMinimumIdleSize(1);
    RedissonClient client = Redisson.create(config);
    try {
      bare.withPropertyValues("tieredcache.redis-timeout=10s")
          .withBean(RedissonClient.class, () -> client, bean -> bean.setDestroyMethodName(""))
          .run(
              context -> {
                context.getBean(CacheManager.class).getCache("notes").put("key", "value");
                String namespace = context.getBean(TieredCacheManager.class).namespace();
                assertThat(client.getKeys().getKeysStream())
                    .anyMatch(key -> key.contains(namespace) && key.contains("notes"));
              });
      assertThat(client.isShutdown()).isFalse();
    } finally {
      client.shutdown(0, 5, TimeUnit.SECONDS);
    }
  }

  @Test
  void aChangeThatIsRecordedNowhereFailsTheCallAfterTheOtherCallbacks() {
    try (Link link = Link.to(RedisServer.shared())) {
      var transactions = new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
      bare.withPropertyValues("tieredcache.redis=" + link.redisUri())
          .withBean(PlatformTransactionManager.class, () -> transactions)
          .run(
              context -> {
                AtomicBoolean called = new AtomicBoolean();
                link.cut();
                assertThatThrownBy(
                        () ->
                            new TransactionTemplate(transactions)
                                .executeWithoutResult(
                                    status -> {
                                      context
                                          .getBean(CacheManager.class)
                                          .getCache("notes")
                                          .evict("key");
                                      TransactionSynchronizationManager.registerSynchronization(
                                          new TransactionSynchronization() {
                                            @Override
                                            public void afterCommit() {
                                              called.set(true);
                                            }
                                          });
                                    }))
                    .isInstanceOf(StoreException.class);
                assertThat(called).isTrue();
              });
    }
  }

  private static void reconnect(Link link, BeanFactory beans) {
    link.restore();
    await()
        .atMost(Duration.ofSeconds(60))
        .ignoreExceptions()
        .untilAsserted(beans.getBean(TieredCacheManager.class)::sync);
  }

  @Test
  void anEvictionThatFailsDoesNotKeepTheOldValueOfAPut() {
    try (Link link = Link.to(RedisServer.shared())) {
      var transactions = new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
      bare.withUserConfiguration(Lenient.class)
          .withPropertyValues(
              "tieredcache.redis=" + link.redisUri(), "tieredcache.redis-timeout=10s")
          .withBean(PlatformTransactionManager.class, () -> transactions)
          .run(
              context -> {
                Cache notes = context.getBean(CacheManager.class).getCache("notes");
                notes.put("key", "old");

                link.cut();
                new TransactionTemplate(transactions)
                    .executeWithoutResult(
                        status -> {
                          notes.evict("other");
                          notes.put("key", "new");
                        });
                reconnect(link, context);

                assertThat(notes.get("key", String.class)).isNotEqualTo("old");
              });
    }
  }

  @Test
  void aChangeThatFailsDoesNotKeepTheOldValuesOfTheMethodsOtherCaches() {
    try (Link link = Link.to(RedisServer.shared())) {
      bare.withPropertyValues(
              "tieredcache.redis=" + link.redisUri(), "tieredcache.redis-timeout=10s")
          .withBean(Notes.class)
          .run(
              context -> {
                List<Cache> caches =
                    Stream.of(
                            "first", "second", "third", "fourth", "fifth", "sixth", "seventh",
                            "eighth", "ninth", "tenth")
                        .map(context.getBean(CacheManager.class)::getCache)
                        .toList();
                caches.forEach(cache -> cache.put("key", "old"));

                link.cut();
                assertThatThrownBy(context.getBean(Notes.class)::changeAll)
                    .isInstanceOf(StoreException.class);
                assertThatThrownBy(context.getBean(Notes.class).evictLater()::join)
                    .hasCauseInstanceOf(StoreException.class);
                CompletableFuture<String> work = new CompletableFuture<>();
                CompletableFuture<String> later = context.getBean(Notes.class).changeLater(work);
                work.complete("new");
                assertThatThrownBy(later::join).hasCauseInstanceOf(StoreException.class);
                assertThatThrownBy(context.getBean(Notes.class).changeOnSubscribing()::block)
                    .isInstanceOf(StoreException.class);
                reconnect(link, context);

                assertThat(caches).allSatisfy(cache -> assertThat(cache.get("key")).isNull());
              });
    }
  }

  @Test
  void settingsFollowTheEnvironmentsOrder() {
    Map<String, Object> file =
        Map.of(
            "tieredcache.namespace", "${team}-shop",
            "tieredcache.defaults.time-to-live", "1h",
            "tieredcache.defaults.refresh-ahead", "1m",
            "tieredcache.caches[a.b].time-to-live", "${missing:2h}",
            "tieredcache.defaults.allow-classes[0]", "java.lang.String",
            "tieredcache.defaults.allow-classes[1]", "no.such.Type");
    on.withPropertyValues("team=red", "tieredcache.defaults.allow-classes[0]=java.lang.Long")
        .withInitializer(
            context -> {
              var sources = context.getEnvironment().getPropertySources();
              sources.addLast(
                  new SystemEnvironmentPropertySource(
                      "variables", Map.of("TIEREDCACHE_DEFAULTS_TIME_TO_LIVE", "3h")));
              sources.addLast(new MapPropertySource("file", file));
            })
        .run(
            context -> {
              assertThat(context.getBean(TieredCacheManager.class).namespace())
                  .isEqualTo("red-shop");
              assertThat(lifeIn(context, "a.b").toMinutes()).isBetween(100L, 120L);
              assertThat(lifeIn(context, "other").toMinutes()).isBetween(150L, 180L);
            });
    on.run(context -> assertThat(lifeIn(context, "any").toMinutes()).isBetween(7L, 10L));
  }

  @Test
  void aTimekeeperBeanDrivesExpiry() {
    FakeTime time = new FakeTime();
    on.withBean(FakeTime.class, () -> time)
        .withUserConfiguration(Notes.class)
        .run(
            context -> {
              Notes notes = context.getBean(Notes.class);
              notes.note(() -> "first");

              time.advance(Duration.ofMinutes(8));
              assertThat(notes.note(() -> "second")).isEqualTo("first");
              time.advance(Duration.ofMinutes(3));
              assertThat(notes.note(() -> "third")).isEqualTo("third");
            });
  }

  @Test
  void aWrappedManagerServesTheAnnotations() {
    TieredCacheManager real = TieredCacheManager.builder("wrapped").build();
    ProxyFactory wrapper =
        new ProxyFactory(TieredCacheManager.class, new SingletonTargetSource(real));
    bare.withBean(TieredCacheManager.class, () -> (TieredCacheManager) wrapper.getProxy())
        .withPropertyValues("tieredcache.redis=in-process")
        .withUserConfiguration(Notes.class)
        .run(
            context -> {
              Notes notes = context.getBean(Notes.class);
              assertThat(notes.note(() -> "first")).isEqualTo(notes.note(() -> "second"));
              assertThat(real.caches()).extracting(TieredCache::name).contains("notes");
            });
  }

  @Test
  void anotherProvidersCachesOutliveTheContext() {
    AtomicReference<Notes> notes = new AtomicReference<>();
    on.withUserConfiguration(Notes.class)
        .withBean("own", CacheManager.class, ConcurrentMapCacheManager::new)
        .run(context -> notes.set(context.getBean(Notes.class)));

    assertThat(notes.get().changeAll()).isEqualTo("new");
  }

  private static Duration lifeIn(BeanFactory beans, String name) {
    SpringCache cache = (SpringCache) beans.getBean(CacheManager.class).getCache(name);
    cache.put("key", "value");
    return EntryAccess.of(cache.store.tiered).remainingLife("key");
  }

  @Test
  void theNamespaceIsTheApplicationsNameAndHasNoOtherDefault() {
    on.withPropertyValues("spring.application.name=orders")
        .run(
            context ->
                assertThat(context.getBean(TieredCacheManager.class).namespace())
                    .isEqualTo("orders"));
    new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(TieredCacheAutoConfiguration.class))
        .withPropertyValues("tieredcache.redis=in-process")
        .run(
            context ->
                assertThat(context).getFailure().hasMessageContaining("spring.application.name"));
  }

  @Test
  void aMisspeltSettingFailsTheStart() {
    on.withPropertyValues("tieredcache.defaults.ttl=1m")
        .run(
            context ->
                assertThat(context).getFailure().hasMessageContaining("tieredcache.defaults.ttl"));
  }

  @Test
  void onlyScannedOrCustomizedPackagesAreReadBeforeTheyAreStored() {
    Offer offer = new Offer(1, 1);
    ByteArrayOutputStream stored = new ByteArrayOutputStream();
    on.run(context -> stored.writeBytes(codecOf(context).encode(offer)));
    ContextConsumer<ApplicationContext> read =
        context ->
            assertThat(codecOf(context).decode(stored.toByteArray(), 0, stored.size()))
                .isEqualTo(offer);

    on.run(
        context ->
            assertThatThrownBy(() -> read.accept(context)).hasMessageContaining("allowPackages"));
    on.withUserConfiguration(Scanning.class).run(read);
    on.withBean(
            TieredCacheManagerCustomizer.class,
            () -> manager -> manager.allowPackages("com.example"))
        .run(read);
  }

  private static ValueCodec<Object> codecOf(BeanFactory beans) {
    return ManagerAccess.of(beans.getBean(TieredCacheManager.class)).valueCodec(List.of());
  }

  @Test
  void theMetadataCoversEverySetting() throws Exception {
    List<String> expected =
        new ArrayList<>(List.of("tieredcache.caches", "tieredcache.kafka-properties"));
    List<String> ofCache = new ArrayList<>();
    Class<?> keys = Class.forName("io.tieredcache.config.Key");
    for (Object key : keys.getEnumConstants()) {
      String text = (String) ReflectionTestUtils.getField(key, "text");
      String scope =
          String.valueOf(
              ReflectionTestUtils.getField(ReflectionTestUtils.getField(key, "rule"), "scope"));
      if (!scope.equals("CACHE")) {
        expected.add("tieredcache." + text);
      }
      if (!scope.equals("MANAGER")) {
        expected.add("tieredcache.defaults." + text);
        ofCache.add(text);
      }
    }
    Class<?> hibernate =
        Class.forName("io.tieredcache.hibernate.internal.transaction.HibernateSettings");
    for (Object key : (Iterable<?>) ReflectionTestUtils.getField(hibernate, "KEYS")) {
      expected.add("tieredcache.hibernate." + key);
    }
    List<String> described = new ArrayList<>();
    for (URL url :
        Collections.list(
            getClass()
                .getClassLoader()
                .getResources("META-INF/spring-configuration-metadata.json"))) {
      try (InputStream json = url.openStream()) {
        described.addAll(JsonPath.<List<String>>read(json, "$.properties[?(@.description)].name"));
      }
    }

    assertThat(described)
        .filteredOn(name -> name.startsWith("tieredcache."))
        .hasSameElementsAs(expected);
    assertThat(CacheMetadata.class.getRecordComponents())
        .extracting(component -> DataObjectPropertyName.toDashedForm(component.getName()))
        .hasSameElementsAs(ofCache);
  }
}
