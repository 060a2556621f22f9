package io.tieredcache.benchmarks.speed;

import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.collect.Maps;
import com.google.common.util.concurrent.Futures;
import io.tieredcache.benchmarks.peers.Product;
import io.tieredcache.benchmarks.peers.Subject;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The work of the rows that reach Redis. Each checks that it measured what it says. */
final class Workloads {
  static final int BULK_CALLERS = 8;

  private static final int BULK_KEYS = 100;

  private static final int CHANGED_KEYS = 1_000;

  private Workloads() {}

  static Measurement l2Hits(Trial trial, Dataset<?, ?> data, int callers) {
    Measurement measurement = trial.drive(callers, data::read);
    data.checkReadsMissedL1();
    return measurement;
  }

  /** Removing an absent key is cheaper for some, so each round first restores the keys used up. */
  static Measurement invalidations(Trial trial, Product product, int callers) {
    int supply = callers == 1 ? 20_000 : 100_000;
    var data = Dataset.of(trial.open(product), Shape.STANDARD.withKeys(supply));
    Subject<String, String> cache = data.cache(0);
    AtomicLong stored = new AtomicLong();
    Measurement measurement =
        trial.drive(
            callers,
            number -> cache.invalidate(data.shape.key(data.id(number))),
            supply,
            first ->
                data.fill(
                    LongStream.range(stored.getAndSet(first + supply), stored.get())
                        .mapToInt(data::id)));
    String removed = data.shape.key(data.id(stored.get()));
    checkState(cache.get(removed) == null, "%s outlived its invalidation", removed);
    return measurement;
  }

  static <V> Measurement loads(Trial trial, Subject<String, V> cache, V value, int callers) {
    LongAdder calls = new LongAdder();
    LongAdder loads = new LongAdder();
    Measurement measurement =
        trial.drive(
            callers,
            number -> {
              calls.increment();
              cache.get(
                  Shape.STANDARD.key(number),
                  key -> {
                    loads.increment();
                    return value;
                  });
            });
    checkState(loads.sum() == calls.sum(), "%s misses caused %s loads", calls, loads);
    return measurement;
  }

  static Measurement bulkReads(
      Trial trial, Dataset<String, Subject<String, String>> data, int callers) {
    Measurement measurement =
        trial.drive(
            callers,
            number -> {
              Map<String, Integer> ids = new HashMap<>();
              bulkIds(data, number).forEach(id -> ids.put(data.shape.key(id), id));
              Map<String, String> found = data.cache(0).getAll(ids.keySet());
              ids.forEach((key, id) -> data.observe(id, found.get(key)));
            });
    data.checkReadsMissedL1();
    return measurement;
  }

  static Measurement bulkPuts(Trial trial, Dataset<String, Subject<String, String>> data) {
    return trial.drive(
        BULK_CALLERS,
        number -> {
          Map<String, String> entries = new HashMap<>();
          bulkIds(data, number).forEach(id -> entries.put(data.shape.key(id), data.value));
          data.cache(0).putAll(entries);
        });
  }

  static <K> Measurement asyncReads(Trial trial, Dataset<K, Subject<K, String>> data) {
    Measurement measurement =
        inFlight(
            trial,
            data,
            id -> data.cache(id).getAsync(data.shape.key(id)).thenAccept(v -> data.observe(id, v)));
    data.checkReadsMissedL1();
    return measurement;
  }

  static <K> Measurement asyncPuts(Trial trial, Dataset<K, Subject<K, String>> data) {
    return inFlight(trial, data, id -> data.cache(id).putAsync(data.shape.key(id), data.value));
  }

  /** Each caller starts a batch of calls, then waits for them all. */
  private static Measurement inFlight(
      Trial trial, Dataset<?, ?> data, IntFunction<CompletionStage<?>> call) {
    return trial.drive(
        BULK_CALLERS,
        number ->
            CompletableFuture.allOf(
                    bulkIds(data, number)
                        .mapToObj(id -> call.apply(id).toCompletableFuture())
                        .toArray(CompletableFuture<?>[]::new))
                .get(60, SECONDS));
  }

  static int bulkKeys(Shape<?> shape) {
    return shape.batchOfUpTo(BULK_KEYS);
  }

  private static IntStream bulkIds(Dataset<?, ?> data, long number) {
    int count = bulkKeys(data.shape);
    return IntStream.range(0, count).map(i -> data.id(number * count + i));
  }

  /** A call is a put on one node, and reads on another until its L1 has let go of the old value. */
  static Measurement propagation(Trial trial, Product product) {
    Shape<String> shape = Shape.STANDARD;
    String text = Shape.text(shape.valueBytes());
    Subject<String, String> writer =
        trial.open(product).cache("items", String.class, String.class, 2 * CHANGED_KEYS);
    inBatches(shape, CHANGED_KEYS, keys -> writer.putAll(Maps.asMap(keys, key -> text)));
    Subject<String, String> reader =
        trial.open(product).cache("items", String.class, String.class, 2 * CHANGED_KEYS);
    inBatches(shape, CHANGED_KEYS, keys -> keys.forEach(reader::get));
    return trial.drive(
        1,
        number -> {
          String key = shape.key(number % CHANGED_KEYS);
          String value = number + text;
          writer.put(key, value);
          spinUntil(() -> value.equals(reader.get(key)));
        });
  }

  /** Hands over the keys with ids below a count, the highest first. */
  static <K> void inBatches(Shape<K> shape, int count, Consumer<Set<K>> action) {
    for (int end = count; end > 0; end -= 1_000) {
      Set<K> keys = new HashSet<>();
      IntStream.range(Math.max(0, end - 1_000), end).forEach(id -> keys.add(shape.key(id)));
      action.accept(keys);
    }
  }

  /** Runs an action for each item on several threads, and throws if one fails. */
  static <T> void inParallel(int threadCount, List<T> items, Consumer<T> action) {
    ExecutorService threads = Executors.newFixedThreadPool(threadCount);
    try {
      List<Future<?>> results = new ArrayList<>();
      items.forEach(item -> results.add(threads.submit(() -> action.accept(item))));
      results.forEach(Futures::getUnchecked);
    } finally {
      threads.shutdownNow();
    }
  }

  /** Sleeping would add the timer's slack, and a busy loop would keep the servers off this core. */
  @SuppressWarnings("ThreadPriorityCheck")
  static void spinUntil(BooleanSupplier condition) {
    long deadline = System.nanoTime() + SECONDS.toNanos(30);
    while (!condition.getAsBoolean()) {
      checkState(System.nanoTime() - deadline < 0, "the change never arrived");
      Thread.yield();
    }
  }
}
