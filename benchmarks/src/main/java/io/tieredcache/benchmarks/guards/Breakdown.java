package io.tieredcache.benchmarks.guards;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.Backup;
import io.tieredcache.CacheBuilder;
import io.tieredcache.Jitter;
import io.tieredcache.Lookup;
import io.tieredcache.TieredCache;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.UnaryOperator;

/** One hot key expires again and again under many callers. */
final class Breakdown {
  private static final long KEY = 1;
  private static final int CALLERS_PER_NODE = 64;
  private static final Duration THINK_TIME = Duration.ofMillis(10);
  private static final Duration LOAD_TIME = Duration.ofMillis(100);
  private static final Duration TIME_TO_LIVE = Duration.ofMillis(400);

  /** Queries that start closer together than this belong to one expiry. */
  private static final long SAME_EXPIRY_NANOS = MILLISECONDS.toNanos(280);

  /** A call that takes this long, and returns what was loaded meanwhile, has waited for that. */
  private static final long WAITED_NANOS = MILLISECONDS.toNanos(80);

  private final Cluster cluster;
  private final Report report;
  private final int expiries;

  Breakdown(Cluster cluster, Report report, int expiries) {
    this.cluster = cluster;
    this.report = report;
    this.expiries = expiries;
  }

  void run() throws InterruptedException {
    report.table(
        "Breakdown: a hot key expires %d times under %d nodes x %d callers; a load takes %d ms"
            .formatted(expiries, Cluster.NODES, CALLERS_PER_NODE, LOAD_TIME.toMillis()),
        "queries",
        "calls",
        "waited",
        "got backup",
        "longest, ms");
    measure("unguarded: read, query, put", true, rows -> rows.backup(Backup.off()));
    measure("lease alone: Backup.off()", false, rows -> rows.backup(Backup.off()));
    Run guarded = measure("default: lease and backup", false, rows -> rows);
    measure("refreshAhead(200 ms)", false, rows -> rows.refreshAhead(TIME_TO_LIVE.dividedBy(2)));
    report.check(guarded.queries() == expiries, "one load for each expiry");
    report.check(guarded.waited.sum() + guarded.failed.sum() == 0, "no caller waited or failed");
  }

  @CanIgnoreReturnValue
  private Run measure(String name, boolean aside, UnaryOperator<CacheBuilder<Long, Long>> settings)
      throws InterruptedException {
    report.begin(name);
    Run run = new Run(aside);
    List<TieredCache<Long, Long>> caches =
        cluster.newCache(
            rows ->
                settings
                    .apply(rows.timeToLive(TIME_TO_LIVE).jitter(Jitter.none()))
                    .build(key -> run.query()));
    CountDownLatch written = new CountDownLatch(1);
    List<Thread> callers = new ArrayList<>();
    for (int i = 0; i < CALLERS_PER_NODE * caches.size(); i++) {
      TieredCache<Long, Long> cache = caches.get(i % caches.size());
      callers.add(new Thread(() -> run.callUntilOver(cache, written)));
    }
    callers.forEach(Thread::start);
    caches.get(0).put(KEY, System.nanoTime());
    written.countDown();
    boolean unused = run.over.await(TIME_TO_LIVE.toMillis() * 10 * expiries, MILLISECONDS);
    run.over.countDown();
    callers.forEach(Uninterruptibles::joinUninterruptibly);
    report.finish(
        run.queries(),
        run.calls.sum(),
        run.waited.sum(),
        caches.stream().mapToLong(cache -> cache.stats().backupHits()).sum(),
        NANOSECONDS.toMillis(run.longest.get()));
    Cluster.discard(caches);
    return run;
  }

  /** One row. A value is the moment at which it was made. */
  private final class Run {
    final LongAdder calls = new LongAdder();
    final LongAdder waited = new LongAdder();
    final LongAdder failed = new LongAdder();
    final LongAccumulator longest = new LongAccumulator(Math::max, 0);

    /** Opens as the expiry after the last one begins, so that all queries of the last count. */
    final CountDownLatch over = new CountDownLatch(expiries + 1);

    private final boolean aside;
    private long lastQueryAt = System.nanoTime() - SAME_EXPIRY_NANOS;
    private int queries;

    Run(boolean aside) {
      this.aside = aside;
    }

    long query() {
      countQuery();
      Uninterruptibles.sleepUninterruptibly(LOAD_TIME);
      return System.nanoTime();
    }

    private synchronized void countQuery() {
      long now = System.nanoTime();
      if (now - lastQueryAt >= SAME_EXPIRY_NANOS) {
        over.countDown();
      }
      lastQueryAt = now;
      queries += over.getCount() > 0 ? 1 : 0;
    }

    synchronized int queries() {
      return queries;
    }

    void callUntilOver(TieredCache<Long, Long> cache, CountDownLatch written) {
      Uninterruptibles.awaitUninterruptibly(written);
      while (over.getCount() > 0) {
        try {
          call(cache);
        } catch (RuntimeException e) {
          failed.increment();
        }
        Uninterruptibles.sleepUninterruptibly(THINK_TIME);
      }
    }

    private void call(TieredCache<Long, Long> cache) {
      long start = System.nanoTime();
      Lookup<Long> answer = aside ? cache.lookupIfPresent(KEY) : cache.lookup(KEY);
      Long madeAt = answer.value();
      if (aside && madeAt == null) {
        madeAt = query();
        cache.put(KEY, madeAt);
      }
      long took = System.nanoTime() - start;
      calls.increment();
      longest.accumulate(took);
      if (answer.source() == Lookup.Source.ORIGIN
          || requireNonNull(madeAt) - start >= WAITED_NANOS) {
        waited.increment();
      }
    }
  }
}
