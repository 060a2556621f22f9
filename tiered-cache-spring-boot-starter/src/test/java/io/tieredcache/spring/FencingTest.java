package io.tieredcache.spring;

import static io.tieredcache.spring.Instance.elsewhere;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import java.lang.reflect.Proxy;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import javax.cache.annotation.CacheKey;
import javax.cache.annotation.CacheResult;
import javax.cache.annotation.CacheValue;
import org.aopalliance.aop.Advice;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheProxyFactoryBean;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.SimpleCacheResolver;
import org.springframework.cache.jcache.interceptor.JCacheInterceptor;
import org.springframework.cache.transaction.TransactionAwareCacheDecorator;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** However an annotation reaches a cache, a value from before a change is not stored over it. */
class FencingTest {

  interface Notes {
    String read(String key, Supplier<String> body);

    String write(String key, String value, Runnable body);
  }

  @CacheConfig(cacheNames = "notes")
  static class Plain implements Notes {
    @Override
    @Cacheable(key = "#key")
    public String read(String key, Supplier<String> body) {
      return body.get();
    }

    @Override
    @CachePut(key = "#key")
    public String write(String key, String value, Runnable body) {
      body.run();
      return value;
    }
  }

  static class NamingBeans implements Notes {
    @Override
    @Cacheable(cacheNames = "notes", key = "#key", cacheManager = "tieredCaches")
    public String read(String key, Supplier<String> body) {
      return body.get();
    }

    @Override
    @CachePut(cacheNames = "notes", key = "#key", cacheResolver = "named")
    public String write(String key, String value, Runnable body) {
      body.run();
      return value;
    }
  }

  static class Jsr107 implements Notes {
    @Override
    @CacheResult(cacheName = "notes", exceptionCacheName = "failures")
    public String read(@CacheKey String key, Supplier<String> body) {
      return body.get();
    }

    @Override
    @javax.cache.annotation.CachePut(cacheName = "notes")
    public String write(@CacheKey String key, @CacheValue String value, Runnable body) {
      body.run();
      return value;
    }
  }

  static class Beans {
    @Bean
    CacheResolver named(@Qualifier("tieredCaches") CacheManager caches) {
      return new SimpleCacheResolver(caches);
    }

    @Bean
    PlatformTransactionManager transactions() {
      return new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
    }
  }

  /** Like a tenant's wrapper, it alters keys. */
  private static Cache prefixed(Cache cache) {
    return (Cache)
        Proxy.newProxyInstance(
            FencingTest.class.getClassLoader(),
            new Class<?>[] {Cache.class},
            (proxy, method, arguments) -> {
              if (arguments != null && method.getDeclaringClass() == Cache.class) {
                arguments[0] = "acme:" + arguments[0];
              }
              return method.invoke(cache, arguments);
            });
  }

  private record Wrapping(CacheManager ours, UnaryOperator<Cache> wrap) implements CacheManager {
    @Override
    public Cache getCache(String name) {
      return wrap.apply(ours.getCache(name));
    }

    @Override
    public Collection<String> getCacheNames() {
      return ours.getCacheNames();
    }
  }

  static class Prefixing {
    @Bean
    CacheManager caches(@Qualifier("tieredCaches") CacheManager ours) {
      return new Wrapping(ours, FencingTest::prefixed);
    }
  }

  static class TransactionAware {
    @Bean
    CacheManager caches(@Qualifier("tieredCaches") CacheManager ours) {
      return new Wrapping(ours, TransactionAwareCacheDecorator::new);
    }
  }

  static class PrefixingTransactionAware {
    @Bean
    CacheManager caches(@Qualifier("tieredCaches") CacheManager ours) {
      return new Wrapping(ours, cache -> prefixed(new TransactionAwareCacheDecorator(cache)));
    }
  }

  static class ProxyBean {
    @Bean
    CacheProxyFactoryBean notes() {
      CacheProxyFactoryBean factory = new CacheProxyFactoryBean();
      factory.setTarget(new Plain());
      factory.setCacheOperationSources(new AnnotationCacheOperationSource());
      return factory;
    }
  }

  static class Subclass {
    @Bean
    CacheInterceptor aspect() {
      CacheInterceptor interceptor = new CacheInterceptor() {};
      interceptor.setCacheOperationSource(new AnnotationCacheOperationSource());
      return interceptor;
    }
  }

  enum Path {
    NAMED_BEANS(NamingBeans.class),
    JSR_107(Jsr107.class),
    WRAPPED(Plain.class, Prefixing.class),
    WRAPPED_JSR_107(Jsr107.class, Prefixing.class),
    TRANSACTION_AWARE(Plain.class, TransactionAware.class),
    PROXY_FACTORY_BEAN(ProxyBean.class),
    /** No advisor bean leads to the interceptor, as none leads to AspectJ's aspect. */
    ASPECT(Subclass.class) {
      @Override
      Notes notes(BeanFactory beans) {
        return advise(new NamingBeans(), beans.getBean("aspect", CacheInterceptor.class));
      }
    },
    JSR_107_ASPECT {
      @Override
      Notes notes(BeanFactory beans) {
        return advise(new Jsr107(), beans.getBean(JCacheInterceptor.class));
      }
    };

    @SuppressWarnings("ImmutableEnumChecker") // Never written.
    private final Class<?>[] beans;

    Path(Class<?>... beans) {
      this.beans = beans;
    }

    ApplicationContextRunner app() {
      return Apps.with(Beans.class).withUserConfiguration(beans);
    }

    Notes notes(BeanFactory beans) {
      return beans.getBean(Notes.class);
    }
  }

  private static Notes advise(Notes target, Advice aspect) {
    ProxyFactory proxies = new ProxyFactory(target);
    proxies.addAdvice(aspect);
    return (Notes) proxies.getProxy();
  }

  private static String evictAndReturnOld(BeanFactory beans) {
    elsewhere(() -> Apps.cache(beans, "notes").evict("key"));
    return "old";
  }

  private static void inTransaction(BeanFactory beans, Runnable work) {
    new TransactionTemplate(beans.getBean(PlatformTransactionManager.class))
        .executeWithoutResult(status -> work.run());
  }

  @ParameterizedTest
  @EnumSource
  void aValueIsStoredOnlyIfNoChangeCameBetween(Path path) {
    path.app()
        .run(
            context -> {
              Notes notes = path.notes(context);

              assertThat(notes.read("key", () -> evictAndReturnOld(context))).isEqualTo("old");
              assertThat(notes.read("key", () -> "new")).isEqualTo("new");
              assertThat(notes.read("key", Instance::mustNotRun)).isEqualTo("new");

              notes.write("key", "put", () -> {});
              assertThat(notes.read("key", Instance::mustNotRun)).isEqualTo("put");

              notes.write(
                  "key", "slow", () -> elsewhere(() -> notes.write("key", "later", () -> {})));
              assertThat(notes.read("key", () -> "reloaded")).isEqualTo("reloaded");

              Apps.cache(context, "notes").put("key", 7);
              assertThat(notes.read("key", () -> "text")).isEqualTo("text");
              assertThat(notes.read("key", Instance::mustNotRun)).isEqualTo("text");
            });
  }

  @ParameterizedTest
  @EnumSource
  void aResultIsStoredAfterTheCommitOnlyIfNoChangeCameBetween(Path path) {
    path.app()
        .run(
            context -> {
              Notes notes = path.notes(context);

              inTransaction(context, () -> notes.read("key", () -> evictAndReturnOld(context)));
              inTransaction(context, () -> notes.read("key", () -> "new"));

              assertThat(notes.read("key", Instance::mustNotRun)).isEqualTo("new");
            });
  }

  @Test
  void aPutThatAWrapperHoldsBackUntilTheCommitEvicts() {
    Apps.with(Beans.class, Plain.class, PrefixingTransactionAware.class)
        .run(
            context -> {
              Notes notes = context.getBean(Notes.class);

              inTransaction(context, () -> notes.read("key", () -> evictAndReturnOld(context)));

              assertThat(notes.read("key", () -> "new")).isEqualTo("new");
              Apps.cache(context, "notes").put("key", "direct");
              assertThat(notes.read("key", Instance::mustNotRun)).isEqualTo("direct");
            });
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aCachedExceptionIsFencedToo(boolean evicted) {
    Apps.with(Jsr107.class)
        .run(
            context -> {
              Supplier<String> failing =
                  () -> {
                    if (evicted) {
                      Apps.cache(context, "failures").evict("key");
                    }
                    throw new IllegalStateException("no such note");
                  };
              Notes notes = context.getBean(Notes.class);

              assertThatThrownBy(() -> notes.read("key", failing)).hasMessage("no such note");

              if (evicted) {
                assertThat(notes.read("key", () -> "new")).isEqualTo("new");
              } else {
                assertThatThrownBy(() -> notes.read("key", Instance::mustNotRun))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessage("no such note");
              }
            });
  }

  static class TwoCaches {
    @Cacheable(
        cacheNames = {"first", "notes"},
        key = "'key'")
    public CompletableFuture<String> read(Supplier<String> body) {
      return completedFuture(body.get());
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anAsynchronousMethodFillsEachOfItsCaches(boolean evicted) {
    Apps.with(TwoCaches.class)
        .run(
            context -> {
              Apps.cache(context, "notes");
              context
                  .getBean(TwoCaches.class)
                  .read(() -> evicted ? evictAndReturnOld(context) : "old")
                  .join();

              assertThat(Apps.cache(context, "first").get("key", String.class)).isEqualTo("old");
              assertThat(Apps.cache(context, "notes").get("key", String.class))
                  .isEqualTo(evicted ? null : "old");
            });
  }

  @Test
  void springLogsUnderItsOwnName() {
    Logger logger = (Logger) LoggerFactory.getLogger("org.springframework.cache");
    ListAppender<ILoggingEvent> events = new ListAppender<>();
    events.start();
    logger.addAppender(events);
    logger.setLevel(Level.TRACE);
    try {
      Apps.with(Plain.class).run(context -> context.getBean(Notes.class).read("logged", () -> "x"));
    } finally {
      logger.setLevel(null);
      logger.detachAppender(events);
    }

    assertThat(List.copyOf(events.list))
        .extracting(ILoggingEvent::getFormattedMessage)
        .contains("No cache entry for key 'logged' in cache(s) [notes]");
  }
}
