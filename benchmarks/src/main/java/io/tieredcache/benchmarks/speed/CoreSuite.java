package io.tieredcache.benchmarks.speed;

import static io.tieredcache.benchmarks.peers.Product.JETCACHE_JEDIS;
import static io.tieredcache.benchmarks.peers.Product.JETCACHE_LETTUCE;
import static io.tieredcache.benchmarks.peers.Product.REDISSON_CAFFEINE;
import static io.tieredcache.benchmarks.peers.Product.REDISSON_UPDATE;

import io.tieredcache.benchmarks.peers.Product;
import io.tieredcache.benchmarks.peers.Subject;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/** The builder API beside JetCache and Redisson: production traffic, and then single calls. */
final class CoreSuite implements Suite {
  private static final int CALLERS = 64;

  /** Redisson sends other nodes either the changed key or the new value. */
  private static final List<Product> PEERS_ON_SEVERAL_NODES =
      List.of(JETCACHE_JEDIS, JETCACHE_LETTUCE, REDISSON_CAFFEINE, REDISSON_UPDATE);

  /** Sending the value wins on every shape, so the other way runs only on the first three. */
  private static final List<Product> STRONGEST_PEERS =
      List.of(JETCACHE_JEDIS, JETCACHE_LETTUCE, REDISSON_UPDATE);

  @Override
  public String name() {
    return "core";
  }

  @Override
  public String title() {
    return "Single calls";
  }

  @Override
  public List<Row> rows() {
    List<Row> rows = new ArrayList<>();
    rows.add(coldStart());
    TrafficShape.TUNED.forEach(shape -> rows.add(steady(shape, "", PEERS_ON_SEVERAL_NODES)));
    TrafficShape.HELD_OUT.forEach(
        shape -> rows.add(steady(shape, ", not tuned on", STRONGEST_PEERS)));
    TrafficShape.TUNED.forEach(shape -> rows.add(distant(shape)));
    rows.add(propagation());
    rows.addAll(singleKeyRows(1, "1 caller"));
    rows.addAll(singleKeyRows(CALLERS, CALLERS + " callers"));
    rows.add(
        call(
            "get-all",
            "getAll of 100 keys from L2, 64 callers",
            (trial, product) ->
                Workloads.bulkReads(trial, data(trial, product).filled(), CALLERS)));
    rows.add(
        call(
            "put-all",
            "putAll of 100 keys, 8 callers",
            (trial, product) -> Workloads.bulkPuts(trial, data(trial, product).filled())));
    rows.add(beans("l2-hit", "L2 hit", BeanWorkloads::l2Hits));
    rows.add(beans("put", "put", BeanWorkloads::puts));
    rows.add(beans("load", "Miss and load", BeanWorkloads::loads));
    rows.add(beans("get-all", "getAll of 100 keys from L2", BeanWorkloads::bulkReads));
    return rows;
  }

  /** Redisson's variants share a JVM, so only one of them can have its first seconds. */
  private static Row coldStart() {
    TrafficShape shape = TrafficShape.CLUSTER_34;
    return Row.of(Row.Kind.COLD_START, "first-15s", shape.title() + ", a new JVM's first 15 s")
        .products(
            STRONGEST_PEERS, product -> trial -> Traffic.cold(trial, shape, Traffic.of(product)))
        .shows(Metric.THROUGHPUT, Metric.P99)
        .under("A new JVM");
  }

  private static Row steady(TrafficShape shape, String titleSuffix, List<Product> peers) {
    return shape
        .row(titleSuffix)
        .products(peers, product -> trial -> Traffic.steady(trial, shape, Traffic.of(product)))
        .under("Production traffic");
  }

  private static Row distant(TrafficShape shape) {
    return Row.of(
            Row.Kind.TRAFFIC, "distant-" + shape.cluster(), shape.title() + ", across a network")
        .products(
            STRONGEST_PEERS, product -> trial -> Traffic.distant(trial, shape, Traffic.of(product)))
        .shows(Metric.MEAN)
        .under("With 1 ms to Redis and a loader of 2 ms");
  }

  private static Row propagation() {
    return Row.named("propagation", "A put until another node reads it")
        .products(PEERS_ON_SEVERAL_NODES, product -> trial -> Workloads.propagation(trial, product))
        .reference(
            Row.OURS + ":no-kafka",
            trial -> Workloads.propagation(trial.withoutKafka(), Product.OURS))
        .shows(Metric.P50, Metric.P99)
        .under("Telling other nodes");
  }

  private static List<Row> singleKeyRows(int callers, String who) {
    return List.of(
        call(
            "l2-hit-" + callers,
            "L2 hit, " + who,
            (trial, product) -> Workloads.l2Hits(trial, data(trial, product).filled(), callers)),
        call(
            "put-" + callers,
            "put, " + who,
            (trial, product) -> trial.drive(callers, data(trial, product)::write)),
        call(
            "invalidate-" + callers,
            "invalidate, " + who,
            (trial, product) -> Workloads.invalidations(trial, product, callers)),
        call(
            "load-" + callers,
            "Miss and load, " + who,
            (trial, product) ->
                Workloads.loads(
                    trial,
                    data(trial, product).cache(0),
                    Shape.text(Shape.STANDARD.valueBytes()),
                    callers)));
  }

  private static Row beans(String name, String title, Function<BeanWorkloads, Measurement> work) {
    return call(
        "bean-" + name,
        title + ", beans, " + CALLERS + " callers",
        (trial, product) -> work.apply(new BeanWorkloads(trial, product, CALLERS)));
  }

  private static Row call(String name, String title, BiFunction<Trial, Product, Measurement> work) {
    return Row.named(name, title)
        .products(Product.PEERS, product -> trial -> work.apply(trial, product));
  }

  private static Dataset<String, Subject<String, String>> data(Trial trial, Product product) {
    return Dataset.of(trial.open(product), Shape.STANDARD);
  }
}
