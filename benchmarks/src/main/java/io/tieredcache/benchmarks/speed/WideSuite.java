package io.tieredcache.benchmarks.speed;

import static io.tieredcache.benchmarks.speed.Metric.CPU;
import static io.tieredcache.benchmarks.speed.Metric.L2_HITS;
import static io.tieredcache.benchmarks.speed.Metric.P99;
import static io.tieredcache.benchmarks.speed.Metric.PUTS;
import static io.tieredcache.benchmarks.speed.Shape.STANDARD;

import io.tieredcache.benchmarks.peers.Node;
import io.tieredcache.benchmarks.peers.Product;
import io.tieredcache.benchmarks.speed.Shape.OrderKey;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** The standard data with one factor varied at a time, to find the worst gap. */
final class WideSuite implements Suite {
  private static final Shape<Long> LONG_KEYS = STANDARD.withKeyType(Long.class, id -> id);
  private static final Shape<OrderKey> RECORD_KEYS =
      STANDARD.withKeyType(OrderKey.class, id -> new OrderKey("acme", id));
  private static final Shape<String> SMALL = STANDARD.withValueBytes(20);
  private static final Shape<String> LARGE = STANDARD.withValueBytes(1 << 20).withKeys(100);
  private static final String FEW_KEYS = "ours-10k-keys";

  @Override
  public String name() {
    return "wide";
  }

  @Override
  public List<Row> rows() {
    return List.of(
        CoreSuite.l1Hit("l1-long-key", "L1 hit, Long keys", LONG_KEYS),
        CoreSuite.l1Hit("l1-record-key", "L1 hit, record keys", RECORD_KEYS),
        Row.named("behind-large", "Small L2 hits, 1 caller, while another reads 1 MB values")
            .everyProduct(product -> trial -> behindLarge(trial, product))
            .target(Target.within(1, P99)),
        varied("standard", "10 thousand String keys, 200 B, 1 cache", STANDARD, 64),
        varied("long-key", "Long keys", LONG_KEYS, 64),
        varied("record-key", "Record keys", RECORD_KEYS, 64),
        varied("value-20b", "20 B values", SMALL, 64),
        varied("value-10kb", "10 KB values", STANDARD.withValueBytes(10 << 10), 64),
        varied("value-1mb", "100 values of 1 MB", LARGE, 8),
        varied("caches-200", "200 caches", STANDARD.withCaches(200), 64),
        varied("delay-1ms", "1 ms further from Redis", STANDARD.withDistantRedis(), 64),
        Row.named("idle", "An idle node")
            .everyProduct(product -> trial -> LocalWorkloads.idle(trial, product))
            .target(Target.below(1, CPU)),
        // Filling takes a minute or more for each contender, so ours runs only against itself.
        Row.named("keys-10m", "10 million keys, 20 B values, 64 callers")
            .ours(trial -> readsAndPuts(trial, Product.OURS, SMALL.withKeys(10_000_000), 64))
            .reference(FEW_KEYS, trial -> readsAndPuts(trial, Product.OURS, SMALL, 64))
            .target(Target.within(1.25, L2_HITS).of(FEW_KEYS))
            .target(Target.within(1.25, PUTS).of(FEW_KEYS)));
  }

  private static Row varied(String name, String title, Shape<?> shape, int callers) {
    return Row.named(name, title + ", " + callers + " callers")
        .everyProduct(product -> trial -> readsAndPuts(trial, product, shape, callers))
        .target(Target.atLeast(2, L2_HITS))
        .target(Target.atLeast(2, PUTS));
  }

  private static Measurement readsAndPuts(
      Trial trial, Product product, Shape<?> shape, int callers) {
    Dataset<?> data = new Dataset<>(trial, product, shape).filled();
    return new Measurement()
        .addThroughputAs(L2_HITS, Workloads.l2Hits(trial, data, callers))
        .addThroughputAs(PUTS, Workloads.puts(trial, data, callers));
  }

  private static Measurement behindLarge(Trial trial, Product product) {
    Node node = trial.open(product);
    Dataset<String> small = new Dataset<>(node, "small", STANDARD).filled();
    Dataset<String> large = new Dataset<>(node, "large", LARGE).filled();
    AtomicBoolean done = new AtomicBoolean();
    CompletableFuture<Void> largeReads =
        CompletableFuture.runAsync(
            () -> {
              for (long number = 0; !done.get(); number++) {
                large.read(number);
              }
              large.checkReadsMissedL1();
            },
            task -> new Thread(task, "large-reads").start());
    try {
      return Workloads.l2Hits(trial, small, 1);
    } finally {
      done.set(true);
      largeReads.join();
    }
  }
}
