package io.tieredcache.benchmarks.guards;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.Iterables;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.BloomGuard;
import io.tieredcache.CacheBuilder;
import io.tieredcache.TieredCache;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Floods of keys that do not exist. The origin has a row for each key from 0 up to its count. */
final class Penetration {
  private static final long FIRST_UNKNOWN = 1_000_000_000;
  private static final int REPEATS = 20_000;
  private static final int REPEATED_KEYS = 100;

  private final Cluster cluster;
  private final Report report;
  private final int keys;
  private final AtomicLong rowCount;
  private final LongAdder fruitless = new LongAdder();
  private final AtomicInteger seedings = new AtomicInteger();

  Penetration(Cluster cluster, Report report, int keys) {
    this.cluster = cluster;
    this.report = report;
    this.keys = keys;
    this.rowCount = new AtomicLong(keys);
  }

  void run() {
    report.table("Penetration: %,d reads of impossible keys".formatted(REPEATS), "queries");
    measure("unguarded", rows -> rows, LongStream.range(-REPEATS, 0));
    measure(
        "keyValidator", rows -> rows.keyValidator(id -> id >= 0), LongStream.range(-REPEATS, 0));

    report.table(
        "Penetration: %,d reads of %d unknown keys".formatted(REPEATS, REPEATED_KEYS), "queries");
    measure("nullTimeToLive(0)", rows -> rows.nullTimeToLive(Duration.ZERO), repeated());
    measure("default: null markers", rows -> rows, repeated());

    report.table(
        "Penetration: %,d distinct unknown keys against %<,d known".formatted(keys), "queries");
    measureBloomGuard();
  }

  private static LongStream repeated() {
    return LongStream.range(0, REPEATS).map(i -> FIRST_UNKNOWN + i % REPEATED_KEYS);
  }

  private LongStream distinct() {
    return LongStream.range(FIRST_UNKNOWN, FIRST_UNKNOWN + keys);
  }

  private List<TieredCache<Long, Long>> newCache(UnaryOperator<CacheBuilder<Long, Long>> settings) {
    return cluster.newCache(rows -> settings.apply(rows).buildAsync(this::query));
  }

  private CompletableFuture<@Nullable Long> query(long id) {
    boolean exists = id >= 0 && id < rowCount.get();
    fruitless.add(exists ? 0 : 1);
    return completedFuture(exists ? id : null);
  }

  private Stream<Long> allIds() {
    seedings.incrementAndGet();
    return LongStream.range(0, rowCount.get()).boxed();
  }

  private void measure(
      String name, UnaryOperator<CacheBuilder<Long, Long>> settings, LongStream reads) {
    report.begin(name);
    List<TieredCache<Long, Long>> caches = newCache(settings);
    flood(caches, reads);
    Cluster.discard(caches);
  }

  @CanIgnoreReturnValue
  private long flood(List<TieredCache<Long, Long>> caches, LongStream reads) {
    Traffic traffic = new Traffic(caches);
    reads.forEach(traffic::read);
    long failures = traffic.awaitFailures();
    long queries = fruitless.sumThenReset();
    report.finish(queries);
    if (failures > 0) {
      report.check(false, "no read failed, but " + failures + " did");
    }
    return queries;
  }

  private void measureBloomGuard() {
    report.begin("bloomGuard, at its default of 1%");
    BloomGuard<Long> guard = BloomGuard.of(keys, this::allIds);
    List<TieredCache<Long, Long>> caches = newCache(rows -> rows.bloomGuard(guard));
    AtomicBoolean flooding = new AtomicBoolean(true);
    CompletableFuture<Long> newRejected =
        CompletableFuture.supplyAsync(
            () -> createAndRead(caches, flooding), task -> new Thread(task).start());
    long queries = flood(caches, distinct());
    flooding.set(false);
    long rejected = newRejected.join() + rejectedAmongAllRows(caches);
    Cluster.discard(caches);

    measure("unguarded", rows -> rows, distinct());

    double rate = guard.falsePositiveRate();
    long allowed = Math.round(keys * rate + 3 * Math.sqrt(keys * rate * (1 - rate)));
    report.check(
        queries <= allowed,
        String.format(Locale.ROOT, "at most %,d queries: the rate, and three sigma", allowed));
    long created = rowCount.get() - keys;
    report.check(
        rejected == 0 && created > 0,
        "%d false rejections of %,d known keys and %,d created on other nodes; seedings: %d"
            .formatted(rejected, keys, created, seedings.get()));
  }

  /** Creates rows on each node in turn, reads each at once on the next, and counts the misses. */
  private long createAndRead(List<TieredCache<Long, Long>> caches, AtomicBoolean flooding) {
    long rejected = 0;
    for (int turn = 0; flooding.get(); turn++) {
      long id = rowCount.getAndIncrement();
      caches.get(turn % caches.size()).invalidate(id);
      rejected += caches.get((turn + 1) % caches.size()).get(id) == null ? 1 : 0;
    }
    return rejected;
  }

  private long rejectedAmongAllRows(List<TieredCache<Long, Long>> caches) {
    long before = rejections(caches);
    int turn = 0;
    Iterable<Long> ids = LongStream.range(0, rowCount.get()).boxed().toList();
    for (List<Long> batch : Iterables.partition(ids, 10_000)) {
      var unused = caches.get(turn++ % caches.size()).getAllPresent(batch);
    }
    return rejections(caches) - before;
  }

  private static long rejections(List<TieredCache<Long, Long>> caches) {
    return caches.stream().mapToLong(cache -> cache.stats().bloomRejections()).sum();
  }
}
