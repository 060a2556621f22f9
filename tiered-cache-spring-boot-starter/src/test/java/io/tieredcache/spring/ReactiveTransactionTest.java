package io.tieredcache.spring;

import static io.tieredcache.spring.Instance.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.r2dbc.h2.H2ConnectionFactory;
import io.r2dbc.spi.ConnectionFactory;
import io.tieredcache.spring.internal.cache.SpringCache;
import io.tieredcache.testkit.RedisServer;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import kotlin.Metadata;
import kotlin.coroutines.Continuation;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.interceptor.BeanFactoryCacheOperationSourceAdvisor;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.ReactiveTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** The annotations inside R2DBC transactions. Each price is 10 to begin with. */
class ReactiveTransactionTest {
  private static final ConnectionFactory database = H2ConnectionFactory.inMemory("prices");
  private static final DatabaseClient sql = DatabaseClient.create(database);
  private static final AtomicLong ids = new AtomicLong();
  private static ConfigurableApplicationContext context;

  private final Prices prices = context.getBean(Prices.class);
  private final Cache cache = context.getBean(CacheManager.class).getCache("prices");
  private final long id = ids.incrementAndGet();

  @ImportAutoConfiguration(TieredCacheAutoConfiguration.class)
  @EnableTransactionManagement
  @Import(Prices.class)
  static class App {
    @Bean
    R2dbcTransactionManager transactions() {
      return new R2dbcTransactionManager(database);
    }
  }

  @CacheConfig(cacheNames = "prices")
  static class Prices {
    @Cacheable(key = "#id")
    public Mono<Integer> mono(long id, Mono<Integer> body) {
      return body;
    }

    @Cacheable(key = "#id", sync = true)
    public Mono<Integer> syncMono(long id, Mono<Integer> body) {
      return body;
    }

    @Cacheable(key = "#id")
    public Flux<Integer> flux(long id, Mono<Integer> body) {
      return body.flux();
    }

    @Cacheable(key = "#id", sync = true)
    public Flux<Integer> syncFlux(long id, Mono<Integer> body) {
      return body.flux();
    }

    @CacheEvict(key = "#id")
    public Mono<Integer> evicting(long id, int price) {
      return update(id, price);
    }

    @CacheEvict(key = "#id", beforeInvocation = true)
    public Mono<Integer> evictingFirst(long id, int price) {
      return update(id, price);
    }

    @CacheEvict(key = "#id")
    @Transactional(propagation = Propagation.REQUIRES_NEW)
    public Mono<Integer> evictingApart(long id, int price) {
      return update(id, price);
    }

    @CacheEvict(key = "#id")
    @Transactional
    public Mono<Integer> evictingAround(long id, Mono<Integer> body) {
      return body;
    }

    @CachePut(key = "#id")
    public Mono<Integer> putting(long id, int price) {
      return update(id, price);
    }
  }

  /** What Kotlin compiles suspending functions to. Spring's proxies turn them into a Mono. */
  @Metadata
  @CacheConfig(cacheNames = "prices")
  static class Suspending {
    @Cacheable
    public Object find(long id, Continuation<? super Integer> caller) {
      return Instance.mustNotRun();
    }

    @Cacheable(sync = true)
    public Object findOnce(long id, Continuation<? super Integer> caller) {
      return Instance.mustNotRun();
    }

    @CachePut
    public Object put(long id, Continuation<? super Integer> caller) {
      return Instance.mustNotRun();
    }
  }

  enum Read {
    MONO,
    SYNC_MONO,
    FLUX,
    SYNC_FLUX
  }

  @BeforeAll
  static void start() {
    sql.sql("create table price (id bigint primary key, amount int)").then().block();
    sql.sql("insert into price select x, 10 from system_range(1, 100)").then().block();
    context =
        new SpringApplicationBuilder(App.class)
            .web(WebApplicationType.NONE)
            .run(
                "--spring.config.name=none",
                "--spring.application.name=" + UUID.randomUUID(),
                "--tieredcache.redis=" + RedisServer.shared().uri(),
                "--tieredcache.redis-timeout=10s");
  }

  @AfterAll
  static void stop() {
    context.close();
  }

  private static Mono<Integer> update(long id, int price) {
    return sql.sql("update price set amount = %d where id = %d".formatted(price, id))
        .then()
        .thenReturn(price);
  }

  private Mono<Integer> query() {
    return sql.sql("select amount from price where id = " + id).mapValue(Integer.class).one();
  }

  private Mono<Integer> read(Read way, Mono<Integer> body) {
    return switch (way) {
      case MONO -> prices.mono(id, body);
      case SYNC_MONO -> prices.syncMono(id, body);
      case FLUX -> prices.flux(id, body).single();
      case SYNC_FLUX -> prices.syncFlux(id, body).single();
    };
  }

  /** Reads outside any transaction, on another thread, when it is subscribed to. */
  private Mono<Integer> readElsewhere(Read way) {
    return Mono.fromFuture(() -> read(way, query()).toFuture());
  }

  private Object cached() {
    Cache.ValueWrapper found = cache.get(id);
    Object value = found == null ? null : found.get();
    return value instanceof List<?> ofFlux ? ofFlux.get(0) : value;
  }

  /** Calls a suspending function as its proxy would, with the given body. */
  @SuppressWarnings("unchecked")
  private Mono<Integer> suspending(String name, Mono<Integer> body) throws Throwable {
    Map<String, Object> invocation =
        Map.of(
            "getMethod",
            Suspending.class.getMethod(name, long.class, Continuation.class),
            "getThis",
            new Suspending(),
            "getArguments",
            new Object[] {id, null},
            "proceed",
            body);
    var advice = context.getBean(BeanFactoryCacheOperationSourceAdvisor.class).getAdvice();
    return (Mono<Integer>)
        ((MethodInterceptor) advice).invoke(Apps.stub(MethodInvocation.class, invocation));
  }

  /** Returns the methods as AspectJ's aspect would serve them, with no sight of the subscriber. */
  private static Prices woven() {
    ProxyFactory proxies = new ProxyFactory(new Prices());
    proxies.addAdvice(context.getBean(CacheInterceptor.class));
    return (Prices) proxies.getProxy();
  }

  private static TransactionalOperator operator(int propagation, boolean readOnly) {
    var definition = new DefaultTransactionDefinition(propagation);
    definition.setReadOnly(readOnly);
    return TransactionalOperator.create(
        context.getBean(ReactiveTransactionManager.class), definition);
  }

  private static TransactionalOperator transaction() {
    return operator(TransactionDefinition.PROPAGATION_REQUIRED, false);
  }

  private static <T> T inTransaction(boolean commit, Mono<T> work) {
    return transaction()
        .execute(
            status -> {
              if (!commit) {
                status.setRollbackOnly();
              }
              return work;
            })
        .blockLast();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anEvictionFollowsTheCommit(boolean early) {
    Mono<Integer> write = early ? prices.evictingFirst(id, 12) : prices.evicting(id, 12);

    assertThat(inTransaction(true, write.then(readElsewhere(Read.MONO)))).isEqualTo(10);

    assertThat(readElsewhere(Read.MONO).block()).isEqualTo(12);
  }

  @ParameterizedTest
  @EnumSource
  void aTransactionReadsItsOwnWriteAndARollbackKeepsTheOldValue(Read way) {
    readElsewhere(way).block();

    assertThat(inTransaction(false, prices.evicting(id, 12).then(read(way, query()))))
        .isEqualTo(12);

    assertThat(cached()).isEqualTo(10);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPutWaitsForTheCommit(boolean commit) {
    Mono<Integer> own = read(Read.MONO, Mono.error(new AssertionError("the method ran")));

    assertThat(inTransaction(commit, prices.putting(id, 12).then(own))).isEqualTo(12);

    assertThat(cached()).isEqualTo(commit ? 12 : null);
  }

  @ParameterizedTest
  @CsvSource({"MONO,true", "MONO,false", "SYNC_MONO,true", "SYNC_MONO,false", "FLUX,false"})
  void aResultIsSharedOnlyAfterTheCommit(Read way, boolean commit) {
    Mono<Integer> work =
        update(id, 12).then(read(way, query())).doOnNext(price -> assertThat(cached()).isNull());

    assertThat(inTransaction(commit, work)).isEqualTo(12);

    assertThat(cached()).isEqualTo(commit ? 12 : null);
  }

  @Test
  void aReadOnlyTransactionFillsAtOnce() {
    Mono<Integer> work =
        read(Read.SYNC_MONO, query()).doOnNext(price -> assertThat(cached()).isEqualTo(10));

    operator(TransactionDefinition.PROPAGATION_REQUIRED, true).transactional(work).block();
  }

  @Test
  void aRowFromBeforeAnEvictionIsNotCached() {
    Mono<Integer> writeElsewhere = Mono.fromFuture(() -> prices.evicting(id, 12).toFuture());
    Mono<Integer> work =
        query()
            .flatMap(old -> writeElsewhere.then(Mono.defer(() -> read(Read.MONO, Mono.just(old)))));

    assertThat(inTransaction(true, work)).isEqualTo(10);

    assertThat(cached()).isNull();
  }

  @Test
  void aPutRolledBackToASavepointIsNotStored() {
    Mono<Void> undone =
        operator(TransactionDefinition.PROPAGATION_NESTED, false)
            .execute(status -> prices.putting(id, 12).doOnNext(price -> status.setRollbackOnly()))
            .then();

    inTransaction(true, undone);

    assertThat(readElsewhere(Read.MONO).block()).isEqualTo(10);
  }

  @Test
  void anInnerCommitEvictsThoughTheOuterTransactionRollsBack() {
    readElsewhere(Read.MONO).block();

    inTransaction(false, prices.evictingApart(id, 12));

    assertThat(readElsewhere(Read.MONO).block()).isEqualTo(12);
  }

  @Test
  void aRetryBelongsToItsOwnTransaction() {
    AtomicInteger attempts = new AtomicInteger();
    Mono<Integer> work =
        prices
            .evicting(id, 12)
            .then(readElsewhere(Read.MONO))
            .filter(price -> attempts.incrementAndGet() > 1)
            .single();

    transaction().transactional(work).retry(1).block();

    assertThat(readElsewhere(Read.MONO).block()).isEqualTo(12);
  }

  @Test
  void theKeyIsLockedWhileTheDatabaseCommits() {
    assertThat(readElsewhere(Read.MONO).block()).isEqualTo(10);
    List<Object> seen = new CopyOnWriteArrayList<>();
    TransactionSynchronization lastBeforeTheCommit =
        new TransactionSynchronization() {
          @Override
          public Mono<Void> beforeCompletion() {
            return Mono.fromRunnable(
                () -> {
                  seen.add(cache.get(id, () -> -1));
                  seen.add(cache.get(id, () -> -2));
                });
          }
        };
    Mono<Integer> body =
        TransactionSynchronizationManager.forCurrentTransaction()
            .doOnNext(callbacks -> callbacks.registerSynchronization(lastBeforeTheCommit))
            .then(update(id, 12));

    prices.evictingAround(id, body).block();

    assertThat(seen).containsExactly(-1, -2);
    assertThat(readElsewhere(Read.MONO).block()).isEqualTo(12);
  }

  @Test
  void aCancelledTransactionStoresNothing() {
    Sinks.Empty<Void> written = Sinks.empty();
    Mono<?> work =
        prices.putting(id, 12).doOnNext(price -> written.tryEmitEmpty()).then(Mono.never());
    var running = transaction().transactional(work).subscribe();
    written.asMono().block();

    running.dispose();

    await().atMost(PATIENCE).until(() -> !((SpringCache) cache).fences.reactive.isAnyOpen());
    assertThat(cached()).isNull();
  }

  @Test
  void aReadThatIsAssembledBeforeAWriteFollowsIt() {
    readElsewhere(Read.MONO).block();
    assertThat(cached()).isEqualTo(10);

    assertThat(prices.evicting(id, 12).then(read(Read.MONO, query())).block()).isEqualTo(12);
  }

  @ParameterizedTest
  @CsvSource({"find,true", "find,false", "findOnce,false", "put,true", "put,false"})
  void aSuspendingFunctionIsInItsCallersTransaction(String function, boolean commit)
      throws Throwable {
    Mono<Integer> own = suspending("find", Mono.error(new AssertionError("the method ran")));
    Mono<Integer> work =
        update(id, 12)
            .then(suspending(function, query()))
            .then(own)
            .doOnNext(price -> assertThat(cached()).isNull());

    assertThat(inTransaction(commit, work)).isEqualTo(12);

    assertThat(cached()).isEqualTo(commit ? 12 : null);
    assertThat(suspending(function, query()).block()).isEqualTo(commit ? 12 : 10);
  }

  @Test
  void aTransactionThatIsOutOfSightSharesNothingUncommitted() {
    Mono<Integer> work = woven().putting(id, 12).then(Mono.defer(() -> woven().mono(id, query())));

    assertThat(inTransaction(false, work.doOnNext(price -> assertThat(cached()).isNull())))
        .isEqualTo(12);

    assertThat(cached()).isNull();
  }

  @Test
  void aTransactionThatIsOutOfSightEvictsAgainAfterItsCommit() {
    Mono<Integer> work = woven().evicting(id, 12).then(readElsewhere(Read.SYNC_MONO));

    inTransaction(true, work.doOnNext(price -> assertThat(cached()).isEqualTo(10)));

    await().atMost(Instance.PATIENCE).until(() -> cached() == null);
  }
}
