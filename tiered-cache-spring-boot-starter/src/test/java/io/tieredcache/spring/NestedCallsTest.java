package io.tieredcache.spring;

import static io.tieredcache.spring.Instance.A;
import static io.tieredcache.spring.Instance.B;
import static io.tieredcache.spring.Instance.PATIENCE;
import static io.tieredcache.spring.Instance.newProduct;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.cache.Cache;

/** Methods with {@code sync = true} that call each other. Their load timeout is five minutes. */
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

  @Test
  void callsThatWaitForEachOtherFinish() {
    long id = newProduct();
    List<Future<Object>> onOneInstance = cross(A, A);
    List<Future<Object>> onTwo = cross(A, B);
    CompletableFuture<?> throughAPool =
        A.methods.syncFuture(
            id,
            () ->
                CompletableFuture.supplyAsync(
                    () -> A.cache("products").get(id, () -> "done"),
                    task -> new Thread(task).start()));

    assertThat(List.of(onOneInstance, onTwo, List.of(throughAPool)))
        .flatMap(calls -> List.copyOf(calls))
        .allSatisfy(
            call -> assertThat((Future<?>) call).succeedsWithin(PATIENCE).isEqualTo("done"));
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
