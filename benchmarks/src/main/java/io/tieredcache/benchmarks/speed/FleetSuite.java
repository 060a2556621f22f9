package io.tieredcache.benchmarks.speed;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.Maps;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.benchmarks.peers.Product;
import io.tieredcache.benchmarks.peers.Subject;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** What 100 nodes cost Redis and Kafka while changes arrive at a fixed rate. */
final class FleetSuite implements Suite {
  private static final int NODES = 100;
  private static final int CHANGES_PER_SECOND = 1_000;
  private static final int HELD_KEYS = 1_000;
  private static final int STARTING_THREADS = 10;

  /** So many nodes run alone at first. Among the threads of all, the JIT compiler would starve. */
  private static final int WARMING_NODES = 5;

  private static final Shape<String> SHAPE = Shape.STANDARD;
  private static final String TEXT = Shape.text(SHAPE.valueBytes());

  /** One long span is measured, since nodes poll and send on timers of up to seconds. */
  private static final int ROUNDS_PER_SPAN = 16;

  @Override
  public String name() {
    return "fleet";
  }

  @Override
  public String title() {
    return "100 nodes";
  }

  @Override
  public List<Row> rows() {
    return List.of(
        Row.named("100-nodes", "1,000 puts a second")
            .ours(FleetSuite::measure)
            .shows(
                Metric.THROUGHPUT,
                Metric.KAFKA_REQUESTS,
                Metric.KAFKA_REQUESTS_AT_A_TENTH,
                Metric.REDIS_LOAD,
                Metric.REDIS_LOAD_AT_A_TENTH,
                Metric.BROKER_LOAD,
                Metric.BROKER_LOAD_AT_A_TENTH,
                Metric.CPU));
  }

  private static Measurement measure(Trial trial) throws JMException {
    List<Trial> parts = Stream.generate(trial::part).limit(NODES).toList();
    trial.closing(() -> Workloads.inParallel(NODES, parts, FleetSuite::close));
    List<Subject<String, String>> nodes = start(parts.subList(0, WARMING_NODES));
    trial
        .schedule()
        .stretched(ROUNDS_PER_SPAN / 2.0)
        .warmUp(length -> change(nodes, NODES / WARMING_NODES * CHANGES_PER_SECOND, length));
    nodes.addAll(start(parts.subList(WARMING_NODES, NODES)));
    Workloads.inBatches(
        SHAPE, HELD_KEYS, keys -> nodes.get(0).putAll(Maps.asMap(keys, key -> TEXT)));
    nodes.forEach(node -> Workloads.inBatches(SHAPE, HELD_KEYS, node::getAll));

    Duration span = trial.schedule().round().multipliedBy(ROUNDS_PER_SPAN);
    change(nodes, CHANGES_PER_SECOND / 10, span); // The nodes settle.
    Measurement calm = load(trial, nodes, CHANGES_PER_SECOND / 10, span);
    Measurement busy = load(trial, nodes, CHANGES_PER_SECOND, span);

    nodes.get(0).put(SHAPE.key(0), "last");
    nodes.forEach(node -> Workloads.spinUntil(() -> "last".equals(node.get(SHAPE.key(0)))));
    return busy.add(Metric.KAFKA_REQUESTS_AT_A_TENTH, calm.median(Metric.KAFKA_REQUESTS))
        .add(Metric.REDIS_LOAD_AT_A_TENTH, calm.median(Metric.REDIS_LOAD))
        .add(Metric.BROKER_LOAD_AT_A_TENTH, calm.median(Metric.BROKER_LOAD));
  }

  private static List<Subject<String, String>> start(List<Trial> parts) {
    List<Subject<String, String>> nodes = new CopyOnWriteArrayList<>();
    Workloads.inParallel(
        STARTING_THREADS,
        parts,
        part ->
            nodes.add(
                part.open(Product.OURS)
                    .cache(SHAPE.name(), String.class, String.class, 2 * HELD_KEYS)));
    return nodes;
  }

  private static Measurement load(
      Trial trial, List<Subject<String, String>> nodes, int rate, Duration span)
      throws JMException {
    double requests = kafkaRequests();
    double redis = trial.redisCpuSeconds();
    double broker = cpuSeconds(trial.broker());
    double own = cpuSeconds(ProcessHandle.current());
    long start = System.nanoTime();
    int changes = change(nodes, rate, span);
    double seconds = (double) (System.nanoTime() - start) / 1e9;
    return new Measurement()
        .add(Metric.THROUGHPUT, changes / seconds)
        .add(Metric.KAFKA_REQUESTS, (kafkaRequests() - requests) / seconds / NODES)
        .add(Metric.REDIS_LOAD, 100 * (trial.redisCpuSeconds() - redis) / seconds)
        .add(Metric.BROKER_LOAD, 100 * (cpuSeconds(trial.broker()) - broker) / seconds)
        .add(Metric.CPU, 100 * (cpuSeconds(ProcessHandle.current()) - own) / seconds);
  }

  /**
   * Lets the nodes put in turn, at a steady rate, and returns how many puts they made. A node first
   * awaits its last put, so a machine that cannot keep up lowers the rate instead of timing out.
   */
  @CanIgnoreReturnValue
  private static int change(List<Subject<String, String>> nodes, int rate, Duration span) {
    CompletableFuture<?>[] lastPuts = new CompletableFuture<?>[nodes.size()];
    Arrays.fill(lastPuts, CompletableFuture.completedFuture(null));
    SplittableRandom random = new SplittableRandom(rate);
    long start = System.nanoTime();
    int puts = 0;
    while (System.nanoTime() - start < span.toNanos()) {
      int node = puts++ % nodes.size();
      LockSupport.parkNanos(start + puts * 1_000_000_000L / rate - System.nanoTime());
      lastPuts[node].join();
      String key = SHAPE.key(random.nextInt(SHAPE.keys()));
      lastPuts[node] = nodes.get(node).putAsync(key, TEXT).toCompletableFuture();
    }
    CompletableFuture.allOf(lastPuts).join();
    return puts;
  }

  /** Adds up the counts that Kafka's producers, consumers and admin clients keep themselves. */
  private static double kafkaRequests() throws JMException {
    MBeanServer beans = ManagementFactory.getPlatformMBeanServer();
    double total = 0;
    for (String type : List.of("producer-metrics", "consumer-metrics", "admin-client-metrics")) {
      for (ObjectName client :
          beans.queryNames(new ObjectName("kafka.*:type=" + type + ",client-id=*"), null)) {
        total += (Double) beans.getAttribute(client, "request-total");
      }
    }
    checkState(total >= NODES, "Kafka's clients report only %s requests", total);
    return total;
  }

  private static double cpuSeconds(ProcessHandle process) {
    return (double) process.info().totalCpuDuration().orElseThrow().toMillis() / 1e3;
  }

  private static void close(Trial part) {
    try {
      part.close();
    } catch (Exception e) {
      throw new IllegalStateException("a node failed", e);
    }
  }
}
