package io.tieredcache.spring;

import static io.tieredcache.spring.Instance.A;
import static io.tieredcache.spring.Instance.B;
import static io.tieredcache.spring.Instance.PATIENCE;
import static io.tieredcache.spring.Instance.newProduct;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.example.shop.Offer;
import io.tieredcache.spring.internal.cache.SpringCache;
import io.tieredcache.spring.internal.cache.WorkerPool;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.cache.Cache;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.dao.EmptyResultDataAccessException;
import org.springframework.dao.PessimisticLockingFailureException;
import org.springframework.http.HttpStatus;
import org.springframework.transaction.CannotCreateTransactionException;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import org.springframework.web.server.ResponseStatusException;

/** The backup answers outages, and nothing else. The shop's products have one. */
class OutageTest {
  private final long id = newProduct();

  @SuppressWarnings("DoNotCallSuggester") // Stands for any body.
  static Object outage() throws IOException {
    throw new IOException("down");
  }

  private static Callable<Object> throwing(Exception thrown) {
    return () -> {
      throw thrown;
    };
  }

  private void leaveBackupOnBothInstances() {
    A.catalog.find(id);
    B.catalog.find(id);
    A.tiered("products").expire(id);
    B.manager.sync();
  }

  private boolean hasBackupOnB() throws Exception {
    B.manager.sync();
    try {
      return B.methods.sync(id, OutageTest::outage) != null;
    } catch (IOException none) {
      return false;
    }
  }

  static Stream<Arguments> failures() {
    return Stream.of(
        arguments(true, new IllegalStateException(new IOException())),
        arguments(true, new PessimisticLockingFailureException("")),
        arguments(true, new DataAccessResourceFailureException("")),
        arguments(true, new CannotCreateTransactionException("")),
        arguments(true, new HttpServerErrorException(HttpStatus.BAD_GATEWAY)),
        arguments(true, new ResponseStatusException(HttpStatus.SERVICE_UNAVAILABLE)),
        arguments(true, new WebClientResponseException(503, "", null, null, null)),
        arguments(false, new EmptyResultDataAccessException(1)),
        arguments(false, new HttpClientErrorException(HttpStatus.NOT_FOUND)),
        arguments(false, new ResponseStatusException(HttpStatus.FORBIDDEN)),
        arguments(false, new WebClientResponseException(404, "", null, null, null)));
  }

  @ParameterizedTest
  @MethodSource("failures")
  void springsTransientAndServerFailuresAreOutages(boolean outage, Exception thrown)
      throws Exception {
    leaveBackupOnBothInstances();

    if (outage) {
      assertThat(A.methods.sync(id, throwing(thrown))).isEqualTo(new Offer(id, 10));
    } else {
      assertThatThrownBy(() -> A.methods.sync(id, throwing(thrown))).isSameAs(thrown);
    }

    assertThat(hasBackupOnB()).isEqualTo(outage);
  }

  @ParameterizedTest
  @EnumSource
  void anAnswerReachesTheCallerAndEndsTheBackupEverywhere(Style style) {
    Exception gone = new NoSuchElementException();
    leaveBackupOnBothInstances();

    assertThatThrownBy(() -> style.read(A, id, throwing(gone))).isSameAs(gone);

    await().atMost(PATIENCE).until(() -> !hasBackupOnB());
  }

  @Test
  void withoutSyncAnOutageReachesTheCallerAndKeepsTheBackup() throws Exception {
    leaveBackupOnBothInstances();

    assertThatThrownBy(() -> A.methods.plain(id, OutageTest::outage)).hasMessage("down");

    assertThat(hasBackupOnB()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anAnswerInATransactionEndsTheBackup(boolean readOnly) throws Exception {
    Exception gone = new NoSuchElementException();
    leaveBackupOnBothInstances();

    A.inTransaction(
        readOnly,
        status -> assertThatThrownBy(() -> A.methods.sync(id, throwing(gone))).isSameAs(gone));

    assertThat(hasBackupOnB()).isFalse();
  }

  @Test
  void anAnswerEndsTheBackupFromABackgroundRefresh() throws Exception {
    Callable<Object> gone = throwing(new NoSuchElementException("gone"));
    A.methods.refreshed(id, () -> "old");
    A.tiered("refreshed").expire(id);

    assertThat(A.methods.refreshed(id, gone)).isEqualTo("old");

    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () ->
                assertThatThrownBy(() -> B.methods.refreshed(id, OutageTest::outage))
                    .hasMessage("down"));
  }

  @Test
  void theSettingReplacesTheRule() {
    Apps.with()
        .withPropertyValues(
            "tieredcache.defaults.backup=permanent",
            "tieredcache.defaults.outage-when=java.lang.IllegalStateException")
        .run(
            context -> {
              SpringCache cache = (SpringCache) Apps.cache(context, "users");
              cache.put("key", "old");
              cache.store.tiered.expire("key");

              assertThat(cache.get("key", throwing(new IllegalStateException()))).isEqualTo("old");
              assertThatThrownBy(() -> cache.get("key", OutageTest::outage))
                  .hasRootCauseMessage("down");
            });
  }

  @Test
  void answersOpenNoBreaker() {
    Apps.with()
        .withPropertyValues("tieredcache.defaults.circuit-breaker-failures=2")
        .run(
            context -> {
              Cache cache = Apps.cache(context, "users");
              for (int key = 0; key < 10; key++) {
                int unknown = key;
                assertThatThrownBy(() -> cache.get(unknown, throwing(new NoSuchElementException())))
                    .hasCauseInstanceOf(NoSuchElementException.class);
              }
              assertThat(cache.get("known", () -> "found")).isEqualTo("found");
            });
  }

  @Test
  void nothingOutlivesItsTimeToLiveInRedisUnlessTheCacheAsks() {
    Config config = new Config();
    config.useSingleServer().setAddress(RedisServer.shared().uri()).setConnectionMinimumIdleSize(1);
    RedissonClient client = Redisson.create(config);
    Apps.caching()
        .withBean(RedissonClient.class, () -> client)
        .withBean(
            "typed",
            TieredCacheCustomizer.class,
            () -> new TieredCacheCustomizer<>("typed", String.class, String.class, b -> b.build()))
        .withBean(
            "loading",
            TieredCacheCustomizer.class,
            () ->
                new TieredCacheCustomizer<>(
                    "loading", String.class, String.class, b -> b.build(key -> "loaded")))
        .withPropertyValues(
            "tieredcache.defaults.time-to-live=1h",
            "tieredcache.caches.asking.backup=permanent",
            "tieredcache.caches.refreshing.refresh-in-background=true")
        .run(
            context -> {
              String namespace = context.getEnvironment().getProperty("spring.application.name");
              List<String> names = List.of("plain", "typed", "loading", "asking", "refreshing");
              names.forEach(name -> Apps.cache(context, name).put("key", "value"));

              assertThat(names)
                  .filteredOn(
                      name ->
                          client
                              .getKeys()
                              .getKeysStream()
                              .filter(key -> key.contains(namespace + "}:" + name + ":"))
                              .anyMatch(
                                  key -> client.getBucket(key).remainTimeToLive() > 3_600_000))
                  .containsExactly("loading", "asking", "refreshing");
            });
  }

  @Test
  void byDefaultAnExpiredValueAnswersNoOutage() {
    Cache cache = A.cache("direct");
    cache.put(id, "old");
    A.tiered("direct").expire(id);

    assertThatThrownBy(() -> cache.get(id, OutageTest::outage)).hasRootCauseMessage("down");
  }

  @Test
  void theStartersThreadsInheritNoThreadLocal() {
    InheritableThreadLocal<String> tenant = new InheritableThreadLocal<>();
    Apps.with()
        .run(
            context -> {
              WorkerPool workers = context.getBean(WorkerPool.class);
              tenant.set("acme");
              CompletableFuture<String> seen =
                  CompletableFuture.supplyAsync(tenant::get, workers.forOneTask());

              assertThat(seen.join()).isNull();
            });
  }
}
