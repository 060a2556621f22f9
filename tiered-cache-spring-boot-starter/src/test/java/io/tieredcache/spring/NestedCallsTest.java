package io.tieredcache.spring;

import static io.tieredcache.spring.Instance.A;
import static io.tieredcache.spring.Instance.B;
import static io.tieredcache.spring.Instance.PATIENCE;
import static io.tieredcache.spring.Instance.newProduct;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.cache.Cache;

/**
 * Methods with {@code sync = true} that call or wait for each other. Their load timeout is five
 * minutes.
 */
class NestedCallsTest {

  private static Future<Object> start(Callable<Object> call) {
    FutureTask<Object> task = new FutureTask<>(call);
    new Thread(task).start();
    return task;
  }

  /** Starts two calls, each of which asks for the other's key while it holds its own. */
  private static List<Future<Object>> cross(Instance one, Instance other) {
    long first = newProduct();
    long second = newProduct();
    CyclicBarrier holding = new CyclicBarrier(2);
    return List.of(
        start(() -> holdAndAsk(one, first, second, holding)),
        start(() -> holdAndAsk(other, second, first, holding)));
  }

  private static Object holdAndAsk(Instance shop, long held, long asked, CyclicBarrier holding)
      throws Exception {
    return shop.methods.sync(
        held,
        () -> {
          holding.await();
          return shop.methods.sync(asked, () -> "done");
        });
  }

  /** Starts a call, and returns once it waits. */
  private static Future<Object> startAndPark(Callable<Object> call) {
    FutureTask<Object> task = new FutureTask<>(call);
    Thread thread = new Thread(task);
    thread.start();
    await().atMost(PATIENCE).until(() -> thread.getState() == Thread.State.WAITING);
    return task;
  }

  @Test
  void callsThatWaitForEachOtherFinishWhileOneBehindASlowMethodWaitsOn() {
    long slow = newProduct();
    long outer = newProduct();
    CompletableFuture<Object> holding = new CompletableFuture<>();
    CompletableFuture<Object> slowResult = new CompletableFuture<>();
    start(() -> A.methods.sync(slow, () -> holding.complete(true) ? slowResult.get() : null));
    holding.join();
    Future<Object> behindSlow =
        start(() -> A.methods.sync(outer, () -> A.methods.sync(slow, () -> "ran twice")));
    // The first cycle takes as long as that call's patience, and the others as long again.
    assertThat(cross(A, A)).allSatisfy(call -> assertThat(call).succeedsWithin(PATIENCE));

    long id = newProduct();
    List<Future<Object>> onTwo = cross(A, B);
    CompletableFuture<?> throughAPool =
        A.methods.syncFuture(
            id,
            () ->
                CompletableFuture.supplyAsync(
                    () -> A.cache("products").get(id, () -> "done"),
                    task -> new Thread(task).start()));

    assertThat(List.of(onTwo, List.of(throughAPool)))
        .flatMap(calls -> List.copyOf(calls))
        .allSatisfy(
            call -> assertThat((Future<?>) call).succeedsWithin(PATIENCE).isEqualTo("done"));
    slowResult.complete("ran once");
    assertThat(behindSlow).succeedsWithin(PATIENCE).isEqualTo("ran once");
  }

  @Test
  void aCallerThatWaitedSharesTheMethodsCheckedException() {
    long id = newProduct();
    Exception thrown = new Exception("no such product");
    CompletableFuture<Object> holding = new CompletableFuture<>();
    CompletableFuture<Exception> failure = new CompletableFuture<>();
    start(
        () ->
            A.methods.sync(
                id,
                () -> {
                  holding.complete(true);
                  throw failure.get();
                }));
    holding.join();
    Future<Object> follower = startAndPark(() -> A.methods.sync(id, Instance::mustNotRun));

    failure.complete(thrown);

    assertThatThrownBy(follower::get).cause().isSameAs(thrown);
  }

  @Test
  void aNestedCallNeedsNoPlaceOfItsOwn() {
    Apps.with()
        .withPropertyValues("tieredcache.defaults.maximum-concurrent-loads=2")
        .run(
            context -> {
              Cache pages = Apps.cache(context, "pages");
              CyclicBarrier full = new CyclicBarrier(2);
              List<Future<Object>> calls =
                  IntStream.rangeClosed(1, 4)
                      .mapToObj(
                          key ->
                              start(
                                  () ->
                                      pages.get(
                                          key,
                                          () -> {
                                            full.await();
                                            return pages.get(-key, () -> "done");
                                          })))
                      .toList();

              assertThat(calls)
                  .allSatisfy(call -> assertThat(call).succeedsWithin(PATIENCE).isEqualTo("done"));
            });
  }
}
