package io.tieredcache.benchmarks.guards;

import static java.util.concurrent.CompletableFuture.delayedExecutor;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.tieredcache.CacheBuilder;
import io.tieredcache.TieredCache;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;

/** A cold cache in front of an origin that is slow, and then fails each query. */
final class Overload {
  private static final int READS = 10_000;
  private static final Executor SLOWLY = delayedExecutor(100, MILLISECONDS, Runnable::run);

  private final Cluster cluster;
  private final Report report;

  Overload(Cluster cluster, Report report) {
    this.cluster = cluster;
    this.report = report;
  }

  void run() {
    report.table(
        "Overload: %,d cold keys, %,d reads at once; each query fails after 100 ms"
            .formatted(READS, Traffic.MAX_UNDER_WAY),
        "queries",
        "most at once",
        "reads failed");
    measure(
        "unguarded", rows -> rows.circuitBreaker(0, Duration.ZERO).maximumConcurrentLoads(READS));
    measure("64 loads a node, no breaker", rows -> rows.circuitBreaker(0, Duration.ZERO));
    measure("default: limit and breaker", rows -> rows);
  }

  private void measure(String name, UnaryOperator<CacheBuilder<Long, Long>> settings) {
    report.begin(name);
    AtomicInteger queries = new AtomicInteger();
    AtomicInteger running = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();
    List<TieredCache<Long, Long>> caches =
        cluster.newCache(
            rows ->
                settings
                    .apply(rows)
                    .buildAsync(
                        key -> {
                          queries.incrementAndGet();
                          most.accumulateAndGet(running.incrementAndGet(), Math::max);
                          return CompletableFuture.supplyAsync(() -> fail(running), SLOWLY);
                        }));
    Traffic traffic = new Traffic(caches);
    LongStream.range(0, READS).forEach(traffic::read);
    long failures = traffic.awaitFailures();
    report.finish(queries.get(), most.get(), failures);
    Cluster.discard(caches);
  }

  private static Long fail(AtomicInteger running) {
    running.decrementAndGet();
    throw new UncheckedIOException(new IOException("the origin is overloaded"));
  }
}
