package io.tieredcache.spring;

import static io.tieredcache.spring.Instance.A;
import static io.tieredcache.spring.Instance.B;
import static io.tieredcache.spring.Instance.PATIENCE;
import static io.tieredcache.spring.Instance.newProduct;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.EnumSource.Mode.MATCH_ALL;

import com.example.shop.Offer;
import com.example.shop.Shop;
import io.tieredcache.adapter.CacheAccess;
import io.tieredcache.adapter.Fence;
import io.tieredcache.adapter.ManagerAccess;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;

/** The annotations, outside transactions. */
class CacheableTest {
  private final long id = newProduct();
  private final Offer old = new Offer(id, 10);
  private final Offer fresh = new Offer(id, 12);

  @Test
  void aChangeOnOneInstanceReachesTheOther() {
    assertThat(A.catalog.find(id)).contains(old);
    assertThat(B.catalog.find(id)).contains(old);
    long published = A.manager.stats().eventsPublished();

    A.catalog.reprice(id, 12);

    assertThat(A.catalog.find(id)).contains(fresh);
    await().atMost(PATIENCE).untilAsserted(() -> assertThat(B.catalog.find(id)).contains(fresh));
    await().atMost(PATIENCE).until(() -> A.manager.stats().eventsPublished() > published);
    assertThat(A.catalog.find(-id)).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void aResultServesBothInstancesAndIsNoChange(Style style) throws Exception {
    B.manager.sync();
    Fence fence = ManagerAccess.of(B.manager).fence();

    assertThat(style.read(A, id)).isEqualTo(old);

    assertThat(style.read(A, id, Instance::mustNotRun)).isEqualTo(old);
    assertThat(style.read(B, id, Instance::mustNotRun)).isEqualTo(old);
    B.manager.sync();
    assertThat(CacheAccess.of(B.tiered("products")).hasChangedSince(id, fence)).isFalse();
  }

  @ParameterizedTest
  @EnumSource
  void nullIsCached(Style style) throws Exception {
    assertThat(style.read(A, id, () -> null)).isNull();

    assertThat(style.read(A, id, Instance::mustNotRun)).isNull();
    assertThat(style.read(B, id, Instance::mustNotRun)).isNull();
  }

  @ParameterizedTest
  @EnumSource
  void anEvictionDuringTheMethodIsNotUndone(Style style) throws Exception {
    Object read =
        style.read(
            A,
            id,
            () -> {
              Offer offer = A.query(id);
              B.catalog.reprice(id, 12);
              return offer;
            });

    assertThat(read).isEqualTo(old);
    assertThat(style.read(A, id)).isEqualTo(fresh);
    assertThat(style.read(B, id)).isEqualTo(fresh);
  }

  @ParameterizedTest
  @EnumSource
  void exceptionsArriveUnchangedAndOpenNoBreaker(Style style) throws Exception {
    for (int i = 0; i < 22; i++) {
      Exception thrown =
          i % 2 == 0 ? new IOException("checked") : new IllegalArgumentException("unchecked");
      assertThatThrownBy(
              () ->
                  style.read(
                      A,
                      id,
                      () -> {
                        throw thrown;
                      }))
          .isSameAs(thrown);
    }
    assertThat(style.read(A, id)).isEqualTo(old);
  }

  @Test
  void anExceptionInPlaceOfAFutureArrivesUnchanged() {
    RuntimeException thrown = new IllegalStateException();
    Supplier<CompletableFuture<?>> body =
        () -> {
          throw thrown;
        };

    assertThatThrownBy(
            () -> completedFuture(id).thenCompose(key -> A.methods.future(key, body)).join())
        .cause()
        .isSameAs(thrown);
    assertThatThrownBy(() -> A.methods.syncFuture(id, body).join()).cause().isSameAs(thrown);
  }

  @Test
  void aPutAfterAFailedMissIsAChange() throws Exception {
    assertThatThrownBy(
            () ->
                A.methods.plain(
                    id,
                    () -> {
                      throw new IOException();
                    }))
        .isInstanceOf(IOException.class);
    Style.PLAIN.read(B, id);

    A.methods.put(id, fresh);

    assertThat(B.cached(id)).isEqualTo(fresh);
  }

  @ParameterizedTest
  @EnumSource(names = {"PLAIN", "SYNC", "FUTURE", "SYNC_MONO"})
  void aPutInsideTheMethodWinsOverItsResult(Style style) throws Exception {
    style.read(
        A,
        id,
        () -> {
          A.methods.put(id, fresh);
          return old;
        });

    assertThat(style.read(A, id, Instance::mustNotRun)).isEqualTo(fresh);
    assertThat(B.cached(id)).isEqualTo(fresh);
  }

  @ParameterizedTest
  @EnumSource(names = {"PLAIN", "SYNC"})
  void nestedCallsHaveFencesOfTheirOwn(Style style) throws Exception {
    long other = newProduct();
    style.read(
        A,
        id,
        () -> {
          B.catalog.reprice(id, 12);
          A.manager.sync();
          style.read(A, other);
          assertThat(style.read(A, id)).isEqualTo(fresh);
          return old;
        });

    assertThat(style.read(B, id)).isEqualTo(fresh);
    assertThat(B.cached(other)).isEqualTo(new Offer(other, 10));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aSlowPutDoesNotReplaceALaterWritersValue(boolean foundARow) {
    A.methods.putResultOf(
        id,
        () -> {
          B.methods.put(id, fresh);
          return foundARow ? old : null;
        });

    B.manager.sync();
    assertThat(A.cache("products").get(id)).isNull();
    assertThat(B.cache("products").get(id)).isNull();
  }

  @Test
  void aSlowAsynchronousPutDoesNotUndoAnEviction() {
    CompletableFuture<Offer> work = new CompletableFuture<>();
    CompletableFuture<?> put = A.methods.putAfter(id, work);
    B.catalog.reprice(id, 12);
    work.complete(old);
    put.join();

    assertThat(A.catalog.find(id)).contains(fresh);
  }

  @Test
  void aSyncMethodMayCallAnotherWithItsKey() throws Exception {
    assertThat(A.methods.sync(id, () -> A.catalog.find(id).orElseThrow())).isEqualTo(old);
    assertThat(B.cached(id)).isEqualTo(old);
  }

  @Test
  void severalArgumentsMakeAKey() {
    PageRequest page = PageRequest.of(0, 1, Sort.by("id"));
    int before = B.methods.queries();

    var found = A.methods.search(null, Thread.State.NEW, page);

    assertThat(B.methods.search(null, Thread.State.NEW, page)).isEqualTo(found).hasSize(1);
    assertThat(B.methods.queries()).isEqualTo(before);
    B.methods.search("other", Thread.State.NEW, page);
    assertThat(B.methods.queries()).isEqualTo(before + 1);
  }

  @ParameterizedTest
  @EnumSource(mode = MATCH_ALL, names = "SYNC.*")
  void callersOnBothInstancesShareOneRun(Style style) throws Exception {
    ExecutorService callers = Executors.newCachedThreadPool();
    CountDownLatch calling = new CountDownLatch(6);
    AtomicInteger runs = new AtomicInteger();
    Callable<Offer> body =
        () -> {
          runs.incrementAndGet();
          calling.await();
          return A.query(id);
        };
    List<Callable<Object>> calls = new ArrayList<>();
    for (Instance shop : List.of(A, B, A, B, A, B)) {
      calls.add(
          () -> {
            calling.countDown();
            return style.read(shop, id, body);
          });
    }

    for (Future<Object> call : callers.invokeAll(calls)) {
      assertThat(call.get()).isEqualTo(old);
    }
    callers.shutdown();
    assertThat(runs).hasValue(1);
  }

  @ParameterizedTest
  @EnumSource(mode = MATCH_ALL, names = "SYNC.*")
  void theBackupAnswersWhenTheMethodFailsUnlessItWasEvicted(Style style) throws Exception {
    AtomicInteger runs = new AtomicInteger();
    Callable<?> failing =
        () -> {
          throw new IOException("run " + runs.incrementAndGet());
        };
    style.read(A, id);
    A.tiered("products").expire(id);

    assertThat(style.read(B, id, failing)).isEqualTo(old);

    B.methods.evict(id);
    assertThatThrownBy(() -> style.read(B, id, failing)).hasMessage("run 2");
  }

  @Test
  void byDefaultAnExpiredEntryIsReloadedOnTheCallersThread() throws Exception {
    A.catalog.find(id);
    A.tiered("products").expire(id);

    assertThat(A.methods.sync(id, () -> Thread.currentThread().getName()))
        .isEqualTo(Thread.currentThread().getName());
  }

  @Test
  void aBackgroundRefreshKeepsNobodyWaitingAndHasTheCallersContext() throws Exception {
    CountDownLatch answered = new CountDownLatch(1);
    Callable<String> slow =
        () -> {
          answered.await();
          return Shop.TENANT.get();
        };
    A.methods.refreshed(id, () -> "old");
    A.tiered("refreshed").expire(id);

    Shop.TENANT.set("acme");
    assertThat(A.methods.refreshed(id, slow)).isEqualTo("old");
    Shop.TENANT.remove();
    answered.countDown();

    await().atMost(PATIENCE).until(() -> "acme".equals(A.tiered("refreshed").getIfPresent(id)));
  }

  @Test
  void anAsynchronousMethodHasTheCallersContext() {
    Supplier<CompletableFuture<?>> body = () -> completedFuture(Shop.TENANT.get());
    Shop.TENANT.set("acme");
    CompletableFuture<?> plain = A.methods.future(id, body);
    CompletableFuture<?> sync = A.methods.syncFuture(newProduct(), body);
    Shop.TENANT.remove();

    assertThat(List.of(plain.join(), sync.join())).isEqualTo(List.of("acme", "acme"));
  }

  @Test
  void theLoadTimeoutFreesOtherCallersAndLeavesTheMethodAlone() throws Exception {
    Object result =
        A.methods.hasty(
            id,
            () -> {
              await().atMost(PATIENCE).until(() -> A.tiered("hasty").stats().loadFailures() > 0);
              assertThat(B.methods.hasty(id, () -> "impatient")).isEqualTo("impatient");
              return Thread.currentThread().isInterrupted() ? "interrupted" : "undisturbed";
            });

    assertThat(result).isEqualTo("undisturbed");
  }

  @ParameterizedTest
  @EnumSource(names = {"PLAIN", "SYNC"})
  void anInterruptedCallerRunsItsMethodAndLeavesTheKeyFree(Style style) throws Exception {
    Thread.currentThread().interrupt();
    Object result = style.read(A, id, () -> old);

    assertThat(Thread.interrupted()).isTrue();
    assertThat(result).isEqualTo(old);
    assertThat(style.read(B, id)).isEqualTo(old);
  }

  @Test
  void aStrictReadSeesAChangeAtOnce() throws Exception {
    for (int i = 0; i < 20; i++) {
      A.cache("strict").put(id, i);
      assertThat(B.methods.strict(id, Instance::mustNotRun)).isEqualTo(i);
    }
  }

  @Test
  void aCustomizerSuppliesALoaderAndABloomGuard() throws Exception {
    A.cache("prices").evict(id);
    A.awaitHealth();

    assertThat(A.methods.price(-id, Instance::mustNotRun)).isNull();
    assertThat(A.tiered("prices").get(id)).isEqualTo(10);
    assertThat(B.methods.price(id, Instance::mustNotRun)).isEqualTo(10);
  }

  @Test
  void theCacheInterfaceKeepsItsContract() {
    Cache cache = A.cache("direct");
    assertThat(cache.get(id)).isNull();
    cache.put(id, null);
    assertThat(cache.get(id).get()).isNull();
    cache.evict(id);
    assertThat(cache.putIfAbsent(id, old)).isNull();
    assertThat(B.cache("direct").putIfAbsent(id, fresh).get()).isEqualTo(old);
    assertThat(cache.get(id, Offer.class)).isEqualTo(old);
    assertThatThrownBy(() -> cache.get(id, String.class)).isInstanceOf(IllegalStateException.class);
    cache.invalidate();
    assertThatThrownBy(
            () ->
                cache.get(
                    id,
                    () -> {
                      throw new IOException();
                    }))
        .isInstanceOf(Cache.ValueRetrievalException.class)
        .hasCauseInstanceOf(IOException.class);
    assertThat(A.context.getBean(CacheManager.class).getCacheNames()).contains("direct");
  }
}
