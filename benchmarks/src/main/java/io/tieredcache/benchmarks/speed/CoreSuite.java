package io.tieredcache.benchmarks.speed;

import static io.tieredcache.benchmarks.peers.Product.JETCACHE_LETTUCE;
import static io.tieredcache.benchmarks.peers.Product.REDISSON_CAFFEINE;
import static io.tieredcache.benchmarks.peers.Product.REDISSON_OBJECT_KEY;
import static io.tieredcache.benchmarks.speed.Metric.ALLOCATED;
import static io.tieredcache.benchmarks.speed.Metric.HEAP;
import static io.tieredcache.benchmarks.speed.Metric.P50;
import static io.tieredcache.benchmarks.speed.Metric.P99;
import static io.tieredcache.benchmarks.speed.Metric.REDIS;
import static io.tieredcache.benchmarks.speed.Metric.THROUGHPUT;

import io.tieredcache.benchmarks.peers.Product;
import io.tieredcache.benchmarks.peers.Subject;
import io.tieredcache.benchmarks.speed.LocalWorkloads.Article;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;

/** The builder API beside JetCache, Redisson and Caffeine. */
final class CoreSuite implements Suite {
  private static final String CAFFEINE = "caffeine";
  private static final String FLOOR = "bare-servers";

  @Override
  public String name() {
    return "core";
  }

  @Override
  public List<Row> rows() {
    List<Row> rows = new ArrayList<>();
    rows.add(l1Hit("l1-hit", "L1 hit, immutable value", Shape.STANDARD, Product.PEERS));
    rows.add(mutableL1Hit());
    // Early, because it warms up the code that tells other nodes, which later rows call seldom.
    rows.add(propagation());
    for (Row row : singleKeyRows(1, "1 caller")) {
      rows.add(
          row.target(
              Target.atLeast(1, THROUGHPUT)
                  .of(
                      JETCACHE_LETTUCE.label(),
                      REDISSON_CAFFEINE.label(),
                      REDISSON_OBJECT_KEY.label())));
    }
    for (Row row : singleKeyRows(64, "64 callers")) {
      rows.add(row.target(Target.atLeast(2, THROUGHPUT)).target(Target.within(1, P99)));
    }
    rows.add(hundredKeys("get-all", "getAll of 100 keys from L2", Workloads::bulkReads));
    rows.add(hundredKeys("put-all", "putAll of 100 keys", Workloads::bulkPuts));
    rows.add(hundredKeys("async-get", "100 async L2 hits at a time", Workloads::asyncReads));
    rows.add(hundredKeys("async-put", "100 async puts at a time", Workloads::asyncPuts));
    rows.add(
        Row.named("zipf", "3 nodes, Zipf keys, 95% reads, L1 a tenth of the data")
            .everyProduct(product -> trial -> Workloads.zipf(trial, product))
            .target(Target.atLeast(3, THROUGHPUT)));

    rows.add(
        Row.named("memory", "Memory per entry, backup included")
            .everyProduct(product -> trial -> LocalWorkloads.memory(trial, product))
            .target(Target.within(1, HEAP))
            .target(Target.within(1.25, REDIS)));
    return rows;
  }

  static Row l1Hit(String name, String title, Shape<?> shape, List<Product> peers) {
    String value = Shape.text(shape.valueBytes());
    return Row.named(name, title)
        .products(
            peers,
            product -> trial -> LocalWorkloads.l1Hits(trial, product, shape, String.class, value))
        .reference(CAFFEINE, trial -> LocalWorkloads.caffeineHits(trial, shape, value))
        .target(Target.atLeast(20, THROUGHPUT))
        .target(Target.atLeast(2, THROUGHPUT).of(CAFFEINE))
        // Any object per call takes 16 bytes; background threads add a trace.
        .target(Target.below(0.5, ALLOCATED));
  }

  private static Row propagation() {
    return Row.named("propagation", "A change until another node reads it")
        .everyProduct(product -> trial -> Workloads.propagation(trial, product))
        .reference(
            FLOOR,
            trial ->
                trial.drive(1, trial.closing(new BareServers(trial.servers()))::writeAndDeliver))
        .target(Target.within(2, P50).of(FLOOR))
        .target(Target.within(2, P99).of(FLOOR));
  }

  private static Row mutableL1Hit() {
    return Row.named("l1-hit-mutable", "L1 hit, mutable value, which only ours copies")
        .everyProduct(
            product ->
                trial ->
                    LocalWorkloads.l1Hits(
                        trial, product, Shape.STANDARD, Article.class, new Article()))
        .target(Target.atLeast(1, THROUGHPUT));
  }

  private static List<Row> singleKeyRows(int callers, String who) {
    return List.of(
        Row.named("l2-hit-" + callers, "L2 hit, " + who)
            .everyProduct(
                product ->
                    trial -> Workloads.l2Hits(trial, data(trial, product).filled(), callers)),
        Row.named("put-" + callers, "put, " + who)
            .everyProduct(product -> trial -> trial.drive(callers, data(trial, product)::write)),
        Row.named("invalidate-" + callers, "invalidate, " + who)
            .everyProduct(product -> trial -> Workloads.invalidations(trial, product, callers)),
        Row.named("load-" + callers, "Miss and load, " + who)
            .everyProduct(
                product -> trial -> Workloads.loads(trial, data(trial, product), callers)));
  }

  private static Row hundredKeys(
      String name,
      String title,
      BiFunction<Trial, Dataset<String, Subject<String, String>>, Measurement> work) {
    return Row.named(name, title + ", " + Workloads.BULK_CALLERS + " callers")
        .everyProduct(product -> trial -> work.apply(trial, data(trial, product).filled()))
        .target(Target.atLeast(2, THROUGHPUT));
  }

  private static Dataset<String, Subject<String, String>> data(Trial trial, Product product) {
    return Dataset.of(trial.open(product), Shape.STANDARD);
  }
}
