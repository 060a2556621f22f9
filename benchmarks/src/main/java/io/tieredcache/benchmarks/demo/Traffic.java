package io.tieredcache.benchmarks.demo;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import io.tieredcache.Lookup;
import io.tieredcache.Lookup.Source;
import io.tieredcache.TieredCache;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongPredicate;
import java.util.function.LongUnaryOperator;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;

/** Customers' reads, spread over the given nodes, and what answered them. A failed read throws. */
final class Traffic {
  private static final int CUSTOMERS = 24;
  private static final Duration THINKING = Duration.ofMillis(1);

  private final Multiset<Source> sources = ConcurrentHashMultiset.create();
  private final LongAdder found = new LongAdder();
  private final Histogram nanos = new ConcurrentHistogram(Duration.ofHours(1).toNanos(), 2);
  private final List<TieredCache<Long, Product>> nodes;
  private final LongUnaryOperator idOfRead;

  private Traffic(List<TieredCache<Long, Product>> nodes, LongUnaryOperator idOfRead) {
    this.nodes = nodes;
    this.idOfRead = idOfRead;
  }

  /** One customer reads the ids from 1 up, on one node. */
  static Traffic browse(TieredCache<Long, Product> node, int products) {
    Traffic traffic = new Traffic(List.of(node), read -> read + 1);
    for (long read = 0; read < products; read++) {
      traffic.read(read);
    }
    return traffic;
  }

  /** Many customers make so many reads in all. */
  static Traffic flood(List<TieredCache<Long, Product>> nodes, int reads, LongUnaryOperator ids)
      throws InterruptedException, ExecutionException {
    return new Traffic(nodes, ids).crowd(read -> read < reads);
  }

  /** Many customers read for so long. */
  static Traffic lasting(
      List<TieredCache<Long, Product>> nodes, Duration time, LongUnaryOperator ids)
      throws InterruptedException, ExecutionException {
    long deadline = System.nanoTime() + time.toNanos();
    return new Traffic(nodes, ids).crowd(read -> System.nanoTime() - deadline < 0);
  }

  private Traffic crowd(LongPredicate goOn) throws InterruptedException, ExecutionException {
    AtomicLong reads = new AtomicLong();
    Callable<Traffic> customer =
        () -> {
          for (long read = reads.getAndIncrement();
              goOn.test(read);
              read = reads.getAndIncrement()) {
            read(read);
            LockSupport.parkNanos(THINKING.toNanos());
          }
          return this;
        };
    ExecutorService threads = Executors.newFixedThreadPool(CUSTOMERS);
    try {
      for (Future<Traffic> each : threads.invokeAll(Collections.nCopies(CUSTOMERS, customer))) {
        each.get();
      }
      return this;
    } finally {
      threads.shutdownNow();
    }
  }

  private void read(long read) {
    TieredCache<Long, Product> node = nodes.get((int) (read % nodes.size()));
    long start = System.nanoTime();
    Lookup<Product> lookup = node.lookup(idOfRead.applyAsLong(read));
    nanos.recordValue(System.nanoTime() - start);
    sources.add(lookup.source());
    if (lookup.value() != null) {
      found.increment();
    }
  }

  int from(Source source) {
    return sources.count(source);
  }

  boolean allFrom(Source source) {
    return from(source) == sources.size();
  }

  boolean foundAll() {
    return found.sum() == sources.size();
  }

  boolean foundNone() {
    return found.sum() == 0;
  }

  double medianMicros() {
    return (double) nanos.getValueAtPercentile(50) / 1e3;
  }

  @Override
  public String toString() {
    return Arrays.stream(Source.values())
        .filter(sources::contains)
        .map(source -> String.format(Locale.ROOT, "%,d %s", from(source), describe(source)))
        .collect(joining(", ", String.format(Locale.ROOT, "%,d reads: ", sources.size()), ""));
  }

  private static String describe(Source source) {
    return switch (source) {
      case L1 -> "from L1";
      case L2 -> "from Redis";
      case BACKUP -> "from cache B";
      case ORIGIN -> "from the database";
      case GUARD -> "turned away";
      case FALLBACK, NONE -> "unanswered";
    };
  }
}
