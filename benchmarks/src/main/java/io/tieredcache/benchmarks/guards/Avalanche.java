package io.tieredcache.benchmarks.guards;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.toMap;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.Backup;
import io.tieredcache.CacheBuilder;
import io.tieredcache.Jitter;
import io.tieredcache.TieredCache;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Keys that were written together expire together, under a steady rate of reads. */
final class Avalanche {
  private static final long WRITTEN = 0;
  private static final long RELOADED = 1;
  private static final Duration TIME_TO_LIVE = Duration.ofSeconds(4);
  private static final Duration SPREAD = Duration.ofSeconds(10);
  private static final Duration AFTERMATH = Duration.ofSeconds(6);

  private final Cluster cluster;
  private final Report report;
  private final int keys;
  private final int readsPerSecond;

  Avalanche(Cluster cluster, Report report, int keys) {
    this.cluster = cluster;
    this.report = report;
    this.keys = keys;
    this.readsPerSecond = keys / 5;
  }

  private record Outcome(long peak, long failures) {}

  void run() throws InterruptedException {
    report.table(
        "Avalanche: %,d keys written together expire under %,d reads a second"
            .formatted(keys, readsPerSecond),
        "peak queries/s",
        "peak keys/s",
        "keys reloaded",
        "reads missed",
        "reads failed");
    int limit = readsPerSecond / 25 / Cluster.NODES;
    Outcome unguarded = measure("unguarded", false, Duration.ZERO, Avalanche::unguarded);
    measure(
        "jitter alone: 0 to 10 s",
        false,
        SPREAD,
        rows -> unguarded(rows).jitter(Jitter.add(Duration.ZERO, SPREAD)));
    Outcome bulk = measure("default, with a bulk loader", true, Duration.ZERO, rows -> rows);
    Outcome limited =
        measure(
            "default, maximumLoadsPerSecond(" + limit + ")",
            false,
            Duration.ZERO,
            rows -> rows.maximumLoadsPerSecond(limit));
    check("bulk loader", bulk, unguarded);
    check("rate limit", limited, unguarded);
  }

  private void check(String name, Outcome guarded, Outcome unguarded) {
    report.check(
        guarded.peak > 0 && guarded.peak * 10 <= unguarded.peak && guarded.failures == 0,
        name + ": at most a tenth of the unguarded peak, and no read failed");
  }

  private static CacheBuilder<Long, Long> unguarded(CacheBuilder<Long, Long> rows) {
    return rows.jitter(Jitter.none()).backup(Backup.off()).maximumConcurrentLoads(1_000_000);
  }

  @CanIgnoreReturnValue
  private Outcome measure(
      String name, boolean bulk, Duration spread, UnaryOperator<CacheBuilder<Long, Long>> settings)
      throws InterruptedException {
    report.begin(name);
    Tally queries = new Tally();
    Tally reloaded = new Tally();
    List<TieredCache<Long, Long>> caches =
        cluster.newCache(
            rows -> {
              // Only the first wave is of interest, so what is reloaded stays.
              CacheBuilder<Long, Long> set =
                  settings
                      .apply(rows)
                      .maximumSize(keys)
                      .timeToLive(
                          (key, value) -> value == WRITTEN ? TIME_TO_LIVE : Duration.ofHours(1));
              return bulk
                  ? set.buildAsyncBulk(ids -> query(ids, queries, reloaded))
                  : set.buildAsync(
                      id -> query(Set.of(id), queries, reloaded).thenApply(row -> row.get(id)));
            });
    caches
        .get(0)
        .putAll(LongStream.range(0, keys).boxed().collect(toMap(identity(), id -> WRITTEN)));
    long failures = read(caches, TIME_TO_LIVE.plus(spread.isZero() ? AFTERMATH : spread));
    report.finish(
        queries.peakPerSecond(),
        reloaded.peakPerSecond(),
        reloaded.total(),
        caches.stream().mapToLong(cache -> cache.stats().misses()).sum(),
        failures);
    Cluster.discard(caches);
    return new Outcome(queries.peakPerSecond(), failures);
  }

  private static CompletableFuture<Map<Long, Long>> query(
      Set<Long> ids, Tally queries, Tally reloaded) {
    queries.add(1);
    reloaded.add(ids.size());
    return completedFuture(ids.stream().collect(toMap(identity(), id -> RELOADED)));
  }

  /**
   * Reads random keys at the set rate. What a stall held back is dropped, lest it add to a peak.
   */
  private long read(List<TieredCache<Long, Long>> caches, Duration time)
      throws InterruptedException {
    Traffic traffic = new Traffic(caches);
    Random random = new Random(1);
    long end = System.nanoTime() + time.toNanos();
    for (long due = System.nanoTime(); due < end; due += 10_000_000) {
      long now = System.nanoTime();
      due = Math.max(due, now - 20_000_000);
      Thread.sleep(Math.max(0, (due - now) / 1_000_000));
      random.longs(readsPerSecond / 100, 0, keys).forEach(traffic::read);
    }
    return traffic.awaitFailures();
  }

  /** Counts in tenths of a second. */
  private static final class Tally {
    private final long startNanos = System.nanoTime();
    private long[] tenths = new long[0];

    synchronized void add(int count) {
      int tenth = (int) ((System.nanoTime() - startNanos) / 100_000_000);
      if (tenth + 10 > tenths.length) {
        tenths = Arrays.copyOf(tenths, tenth + 100);
      }
      tenths[tenth] += count;
    }

    synchronized long total() {
      return Arrays.stream(tenths).sum();
    }

    synchronized long peakPerSecond() {
      return IntStream.rangeClosed(10, tenths.length)
          .mapToLong(end -> Arrays.stream(tenths, end - 10, end).sum())
          .max()
          .orElse(0);
    }
  }
}
