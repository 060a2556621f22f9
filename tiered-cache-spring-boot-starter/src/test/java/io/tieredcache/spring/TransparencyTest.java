package io.tieredcache.spring;

import static io.tieredcache.spring.Instance.A;
import static io.tieredcache.spring.Instance.B;
import static io.tieredcache.spring.Instance.newProduct;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.example.shop.Offer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.cache.Cache;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.support.NullValue;
import org.springframework.context.annotation.Bean;
import reactor.adapter.JdkFlowAdapter;
import reactor.core.publisher.Mono;

/** Turning the cache on fails no call that works without it, and changes no result. */
class TransparencyTest {
  private final long id = newProduct();

  /** No codec can store it, and it is good for one use. */
  private static Stream<String> unstorable() {
    return Stream.of("once");
  }

  @ParameterizedTest
  @EnumSource
  void aResultThatCannotBeStoredIsReturned(Style style) throws Exception {
    long uncached = A.tiered("products").stats().uncachedResults();
    style.read(B, id);
    A.tiered("products").expire(id);

    for (int call = 0; call < 2; call++) {
      Object result = unstorable();
      assertThat(style.read(A, id, () -> result)).isSameAs(result);
    }

    assertThat(A.tiered("products").stats().uncachedResults()).isEqualTo(uncached + 2);
    B.manager.sync();
    assertThatThrownBy(() -> B.methods.sync(id, OutageTest::outage))
        .as("no backup")
        .hasMessage("down");
    assertThat(style.read(A, id)).isEqualTo(new Offer(id, 10));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anAnnotatedPutThatCannotBeStoredEvicts(boolean inTransaction) {
    Object result = unstorable();
    Runnable put = () -> assertThat(A.methods.put(id, result)).isSameAs(result);
    A.catalog.find(id);

    if (inTransaction) {
      A.inTransaction(
          status -> {
            put.run();
            assertThat(A.methods.plain(id, () -> result)).isSameAs(result);
          });
    } else {
      put.run();
    }

    assertThat(B.cached(id)).isNull();
  }

  @Test
  void anExplicitPutRefusesAndEvicts() {
    Cache cache = A.cache("products");
    Runnable refused =
        () ->
            assertThatThrownBy(() -> cache.put(id, unstorable()))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("cannot be stored in cache \"products\"");

    A.catalog.find(id);
    refused.run();
    assertThat(B.cached(id)).isNull();

    A.catalog.find(id);
    A.inTransaction(status -> refused.run());
    assertThat(B.cached(id)).isNull();
  }

  @Test
  void springsMarkerForNullIsNull() {
    A.cache("products").put(id, NullValue.INSTANCE);

    B.manager.sync();
    assertThat(B.cache("products").get(id))
        .isNotNull()
        .extracting(Cache.ValueWrapper::get)
        .isNull();
  }

  @ParameterizedTest
  @EnumSource(names = {"MONO", "SYNC_MONO", "FLUX", "SYNC_FLUX"})
  void aSubscriberCanRetry(Style style) {
    AtomicInteger attempts = new AtomicInteger();
    Mono<String> flaky =
        Mono.defer(
            () ->
                attempts.incrementAndGet() < 3
                    ? Mono.error(new IllegalStateException())
                    : Mono.just("third"));
    Mono<?> result =
        switch (style) {
          case MONO -> A.methods.mono(id, flaky);
          case SYNC_MONO -> A.methods.syncMono(id, flaky);
          case FLUX -> A.methods.flux(id, flaky.flux()).single();
          default -> A.methods.syncFlux(id, flaky.flux()).single();
        };

    assertThat(result.retry(2).block()).isEqualTo("third");
  }

  @CacheConfig(cacheNames = "things")
  static class Things {
    @Cacheable(key = "#key")
    public Object plain(Object key, Supplier<?> body) {
      return body.get();
    }

    @Cacheable(key = "#key", sync = true)
    public Object sync(Object key, Supplier<?> body) {
      return body.get();
    }

    @Cacheable(key = "#key")
    public CompletableFuture<?> future(Object key, Supplier<?> body) {
      return completedFuture(body.get());
    }

    @Cacheable(key = "#key", sync = true)
    public Mono<?> syncMono(Object key, Supplier<?> body) {
      return Mono.fromSupplier(body);
    }

    @Cacheable(key = "#key")
    public Flow.Publisher<Object> flow(Object key, Supplier<?> body) {
      return JdkFlowAdapter.publisherToFlowPublisher(Mono.fromSupplier(body));
    }

    @CachePut(key = "#key")
    public Object put(Object key, Object value) {
      return value;
    }

    @CacheEvict
    public void evict(Object key) {}

    @CacheEvict(beforeInvocation = true)
    public void evictFirst(Object key) {}

    @Cacheable(key = "#key")
    public List<Offer> offers(int key, Supplier<List<Offer>> body) {
      return body.get();
    }

    @Cacheable(key = "#key", sync = true)
    public List<Offer> syncOffers(int key, Supplier<List<Offer>> body) {
      return body.get();
    }

    @Cacheable(key = "#key")
    public Mono<List<Offer>> monoOffers(int key, Supplier<List<Offer>> body) {
      return Mono.fromSupplier(body);
    }

    @Cacheable(key = "#key", sync = true)
    public CompletableFuture<List<Offer>> syncFutureOffers(int key, Supplier<List<Offer>> body) {
      return completedFuture(body.get());
    }
  }

  private static List<Offer> offers(Things things, int way, Supplier<List<Offer>> body) {
    return switch (way) {
      case 0 -> things.offers(way, body);
      case 1 -> things.syncOffers(way, body);
      case 2 -> things.monoOffers(way, body).block();
      default -> things.syncFutureOffers(way, body).join();
    };
  }

  @Test
  void aValueThatTheMethodCannotReturnIsAMissAndIsReplaced() {
    Apps.with(Things.class)
        .run(
            context -> {
              Things things = context.getBean(Things.class);
              List<Offer> offers = List.of(new Offer(1, 10));
              for (int way = 0; way < 4; way++) {
                things.put(way, List.of("of the last release"));

                assertThat(offers(things, way, () -> offers)).isEqualTo(offers);
                assertThat(offers(things, way, Instance::mustNotRun)).isEqualTo(offers);
              }
            });
  }

  @Test
  void aPublisherNeedNotBeReactors() {
    Apps.with(Things.class)
        .run(
            context -> {
              AtomicInteger runs = new AtomicInteger();
              for (int call = 0; call < 2; call++) {
                var result = context.getBean(Things.class).flow("key", runs::incrementAndGet);
                assertThat(JdkFlowAdapter.flowPublisherToFlux(result).blockLast()).isEqualTo(1);
              }
            });
  }

  @Test
  void aKeyWithoutATextRunsUncachedAndDisturbsNoOther() {
    Apps.with(Things.class)
        .run(
            context -> {
              Things things = context.getBean(Things.class);
              Object key = new Object();
              AtomicInteger runs = new AtomicInteger();
              things.put("bystander", "kept");

              assertThat(things.put(key, 0)).isEqualTo(0);
              assertThat(things.plain(key, runs::incrementAndGet)).isEqualTo(1);
              assertThat(things.sync(key, runs::incrementAndGet)).isEqualTo(2);
              assertThat(things.future(key, runs::incrementAndGet).join()).isEqualTo(3);
              assertThat(things.syncMono(key, runs::incrementAndGet).block()).isEqualTo(4);
              things.evict(key);
              things.evictFirst(key);

              assertThat(things.plain("bystander", Instance::mustNotRun)).isEqualTo("kept");
            });
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void evictingAKeyWithoutATextReachesTheKeyThatItEquals(boolean first) {
    Apps.with(Things.class)
        .run(
            context -> {
              Things things = context.getBean(Things.class);
              Set<String> sorted = new TreeSet<>(Comparator.comparing(String::length));
              sorted.add("red");
              things.put(Set.of("red"), "old");

              if (first) {
                things.evictFirst(sorted);
              } else {
                things.evict(sorted);
              }

              assertThat(things.plain(Set.of("red"), () -> "new")).isEqualTo("new");
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"products", "prices"})
  void aChangeReachesEachSpellingOfAnId(String name) {
    Cache cache = A.cache(name);
    List<Runnable> changes =
        List.of(
            () -> cache.evict((int) id),
            () -> cache.evictIfPresent(Long.toString(id)),
            () -> cache.put(Long.toString(id), 12),
            () ->
                A.inTransaction(
                    status -> {
                      cache.evict(Long.toString(id));
                      assertThat(cache.get(id)).isNull();
                      assertThat(cache.get((int) id)).isNull();
                    }));

    for (Runnable change : changes) {
      cache.put(id, 7);
      change.run();
      assertThat(cache.get(id, Object.class)).isNotEqualTo(7);
    }
  }

  static class Stopping {
    final List<Object> results = new ArrayList<>();

    @Bean
    DisposableBean lastWork(Things things) {
      return () -> results.add(things.plain("key", () -> things.put("other", "done")));
    }
  }

  @Test
  void cachedMethodsWorkWhileTheApplicationStops() {
    Apps.with(Things.class, Stopping.class)
        .run(
            context -> {
              List<Object> results = context.getBean(Stopping.class).results;

              context.close();

              assertThat(results).containsExactly("done");
            });
  }
}
