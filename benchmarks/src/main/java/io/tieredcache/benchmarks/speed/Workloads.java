package io.tieredcache.benchmarks.speed;

import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.collect.Maps;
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
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.commons.math3.distribution.ZipfDistribution;
import org.apache.commons.math3.random.Well19937c;

/** The work of the rows that reach Redis. Each checks that it measured what it says. */
final class Workloads {
  static final int BULK_CALLERS = 8;

  private static final int BULK_KEYS = 100;
  private static final int ZIPF_KEYS = 100_000;
  private static final int ZIPF_NODES = 3;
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

  static Measurement loads(
      Trial trial, Dataset<String, Subject<String, String>> data, int callers) {
    LongAdder calls = new LongAdder();
    LongAdder loads = new LongAdder();
    Subject<String, String> cache = data.cache(0);
    Measurement measurement =
        trial.drive(
            callers,
            number -> {
              calls.increment();
              cache.get(
                  data.shape.key(number),
                  key -> {
                    loads.increment();
                    return data.value;
                  });
            });
    checkState(loads.sum() == calls.sum(), "%s misses caused %s loads", calls, loads);
    return measurement;
  }

  static Measurement bulkReads(Trial trial, Dataset<String, Subject<String, String>> data) {
    Measurement measurement =
        trial.drive(
            BULK_CALLERS,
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

  /** Every twentieth call is a put, and each L1 starts with the hottest tenth of the keys. */
  static Measurement zipf(Trial trial, Product product) {
    Shape<String> shape = Shape.STANDARD.withKeys(ZIPF_KEYS);
    String value = Shape.text(shape.valueBytes());
    int localSize = ZIPF_KEYS / 10;
    List<Subject<String, String>> nodes = new ArrayList<>();
    for (int i = 0; i < ZIPF_NODES; i++) {
      Subject<String, String> cache =
          trial.open(product).cache("items", String.class, String.class, localSize);
      if (nodes.isEmpty()) {
        inBatches(shape, ZIPF_KEYS, keys -> cache.putAll(Maps.asMap(keys, key -> value)));
      }
      inBatches(shape, localSize, cache::getAll);
      nodes.add(cache);
    }
    int[] ranks = new ZipfDistribution(new Well19937c(1), ZIPF_KEYS, 0.99).sample(500_009);
    return trial.drive(
        64,
        number -> {
          Subject<String, String> cache = nodes.get((int) (number % ZIPF_NODES));
          String key = shape.key(ranks[(int) (number % ranks.length)] - 1);
          if (number % 20 == 0) {
            cache.put(key, value);
          } else {
            checkState(cache.get(key) != null, "%s was not a hit", key);
          }
        });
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
