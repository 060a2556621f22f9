package io.tieredcache.benchmarks.speed;

import static com.google.common.base.Preconditions.checkState;
import static java.util.stream.Collectors.toMap;

import com.google.common.collect.Maps;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.benchmarks.peers.Product;
import io.tieredcache.benchmarks.peers.Subject;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;

/** The work of the rows about the JVM itself: memory and idling. */
final class LocalWorkloads {

  private static final int WEIGHED_ENTRIES = 100_000;

  private LocalWorkloads() {}

  /** Weighs entries that are in both tiers, each with a key and value of its own. */
  static Measurement memory(Trial trial, Product product) throws InterruptedException {
    Shape<String> shape = Shape.STANDARD;
    char[] text = Shape.text(shape.valueBytes()).toCharArray();
    Subject<String, String> cache =
        trial.open(product).cache("items", String.class, String.class, 2 * WEIGHED_ENTRIES);
    long heap = usedHeap();
    long redis = trial.redisCounter("used_memory");
    Workloads.inBatches(
        shape, WEIGHED_ENTRIES, keys -> cache.putAll(Maps.toMap(keys, key -> new String(text))));
    // Reading brings into L1 whatever a bulk put left out.
    Workloads.inBatches(
        shape,
        WEIGHED_ENTRIES,
        keys -> checkState(cache.getAll(keys).size() == keys.size(), "entries are missing"));
    Measurement measurement =
        new Measurement()
            .add(Metric.HEAP, (double) (usedHeap() - heap) / WEIGHED_ENTRIES)
            .add(
                Metric.REDIS,
                (double) (trial.redisCounter("used_memory") - redis) / WEIGHED_ENTRIES);
    checkState(cache.get(shape.key(0)) != null, "entries are missing"); // keeps the cache alive
    return measurement;
  }

  static long usedHeap() throws InterruptedException {
    Thread.sleep(200); // for events on their way
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  /**
   * Counts the time of all Java threads while a node gets no call. The node first serves a load and
   * comes to rest, so that it runs compiled code. One long span is measured, because the median of
   * several short ones would hide work that comes every few seconds.
   */
  static Measurement idle(Trial trial, Product product) {
    var data = Dataset.of(trial.open(product), Shape.STANDARD).filled();
    trial.drive(
        Workloads.BULK_CALLERS,
        number -> {
          data.read(2 * number);
          data.write(2 * number + 1);
        });
    trial.schedule().warmUp(Uninterruptibles::sleepUninterruptibly);
    Duration span = trial.schedule().measured().multipliedBy(8);
    Map<Long, Long> before = cpuNanosByThread();
    Uninterruptibles.sleepUninterruptibly(span);
    long used =
        cpuNanosByThread().entrySet().stream()
            .mapToLong(
                after -> Math.max(0, after.getValue() - before.getOrDefault(after.getKey(), 0L)))
            .sum();
    return new Measurement().add(Metric.CPU, 100.0 * (double) used / (double) span.toNanos());
  }

  /** Leaves out the thread that measures. One that has just ended reports -1. */
  private static Map<Long, Long> cpuNanosByThread() {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    return Arrays.stream(threads.getAllThreadIds())
        .filter(id -> id != Thread.currentThread().getId())
        .boxed()
        .collect(toMap(id -> id, threads::getThreadCpuTime));
  }
}
