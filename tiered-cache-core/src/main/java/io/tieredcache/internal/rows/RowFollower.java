package io.tieredcache.internal.rows;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.Health;
import io.tieredcache.ManagerStats;
import io.tieredcache.adapter.RowSubscriber;
import io.tieredcache.internal.l2.L2;
import io.tieredcache.internal.runtime.Clock;
import io.tieredcache.internal.runtime.Futures;
import io.tieredcache.spi.RowChange;
import io.tieredcache.spi.RowSource;
import io.tieredcache.spi.RowSource.Batch;
import io.tieredcache.spi.RowSource.Entry;
import io.tieredcache.spi.RowSource.Extent;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the row source, on a thread of its own, for the subscriptions that this node works for.
 *
 * <p>Once a second a round claims the leases, compares each subscription's progress with what the
 * log holds, and saves it. Between rounds one reader serves all subscriptions. It starts at the
 * lowest of their offsets, and each skips what it has had. Progress moves only after Redis or the
 * bus has recorded the invalidations, so a node may die at any point.
 */
public final class RowFollower {
  private static final Logger log = LoggerFactory.getLogger(RowFollower.class);

  static final long ROUND_MILLIS = 1_000;

  /** After a failure, the other nodes get a round or two in which to take the leases. */
  static final long PAUSE_MILLIS = 2 * ROUND_MILLIS;

  private static final Duration WAIT = Duration.ofMillis(Clock.TICK_MILLIS);
  private static final Duration STOP_LIMIT = Duration.ofSeconds(5);

  private final List<Subscription> subscriptions = new CopyOnWriteArrayList<>();
  private final RowSource source;
  private final L2 l2;
  private final Clock clock;
  private final InstantSource wallClock;
  private final RowMonitor monitor;
  private final BatchRepeater repeater;
  private volatile @Nullable Thread thread;
  private volatile boolean closed;

  // Only the follower's thread uses these.
  private List<Subscription> served = List.of();
  private List<Subscription> claimed = List.of();
  private Set<String> partitions = Set.of();
  private RowSource.@Nullable Reader reader;
  private long roundAt;
  private long oldestCommit = Long.MAX_VALUE;

  public RowFollower(
      RowSource source, L2 l2, Clock clock, InstantSource wallClock, long repeatMillis) {
    this.source = source;
    this.l2 = l2;
    this.clock = clock;
    this.wallClock = wallClock;
    monitor = new RowMonitor(wallClock, subscriptions);
    repeater = new BatchRepeater(clock, repeatMillis);
  }

  public void start(ThreadFactory threads) {
    Thread started = threads.newThread(this::run);
    thread = started;
    started.start();
  }

  /** Follows the rows for a subscriber, until the returned task is run. */
  public Runnable subscribe(RowSubscriber subscriber) {
    Subscription subscription = new Subscription(subscriber, source.id(), l2, clock);
    subscriptions.add(subscription);
    return () -> subscriptions.remove(subscription);
  }

  private void run() {
    while (!closed) {
      if (!step()) {
        LockSupport.parkNanos(WAIT.toNanos());
        Thread.interrupted(); // A stray interrupt would turn each pause into none.
      }
    }
    synchronized (this) {
      Thread.interrupted(); // The lock ensures that the interrupt from close() has come.
    }
    stopWorking().join();
  }

  /** Does what is due, and returns whether this node is reading. */
  boolean step() {
    try {
      if (clock.now() >= roundAt || !claimed.equals(subscriptions)) {
        round();
      }
      if (reader != null) {
        apply(reader.read(WAIT));
      }
    } catch (Throwable e) {
      // The reader may be past entries that were not dealt with, so it is given up.
      if (!closed) {
        Throwable cause = e instanceof ExecutionException ? e.getCause() : e;
        monitor.setObstacle("failed, and will go on from where it was: " + cause);
        roundAt = clock.now() + PAUSE_MILLIS;
        stopWorking();
      }
    }
    return reader != null;
  }

  private void round() throws InterruptedException, ExecutionException {
    roundAt = clock.now() + ROUND_MILLIS;
    List<Subscription> before = claimed;
    claimed = List.copyOf(subscriptions);
    handOver(before.stream().filter(each -> !claimed.contains(each))).get();
    Futures.all(claimed.stream().map(Subscription::claim).toList()).get();
    List<Subscription> working = claimed.stream().filter(Subscription::isWorking).toList();
    if (working.isEmpty()) {
      closeReader();
      monitor.setObstacle(null);
      return;
    }
    RowSource.Reader open = reader != null ? reader : source.open();
    reader = open;
    // A late event shows a delay before the log, which counts as lag too.
    long currentAt = Math.min(wallClock.millis(), oldestCommit);
    oldestCommit = Long.MAX_VALUE;
    Map<String, Extent> extents = open.extents();
    Progress end = Progress.atEndOf(extents, currentAt);
    boolean skipped = skipLostEntries(working, extents, end);
    if (skipped || !working.equals(served) || !extents.keySet().equals(partitions)) {
      served = working;
      partitions = extents.keySet();
      open.seek(lowestOffsets());
    }
    for (Subscription subscription : working) {
      subscription.aimAt(end);
      subscription.save();
      subscription.unseenTables.onRound(open.topics());
    }
    monitor.setObstacle(extents.isEmpty() ? "finds nothing to read in " + source : null);
  }

  /** A clear covers all entries before an end that was found before it. */
  private boolean skipLostEntries(
      List<Subscription> working, Map<String, Extent> extents, Progress end)
      throws InterruptedException, ExecutionException {
    boolean skipped = false;
    for (Subscription subscription : working) {
      Progress progress = subscription.progress();
      if (progress == null || !progress.canResumeIn(extents)) {
        monitor.onSkipped(subscription);
        InvalidationBatch clears = new InvalidationBatch(monitor);
        subscription.subscriber.caches().forEach(clears::all);
        record(clears);
        subscription.resumeAt(end);
        skipped = true;
      }
    }
    return skipped;
  }

  private Map<String, Long> lowestOffsets() {
    Map<String, Long> lowest = new HashMap<>();
    for (Subscription subscription : served) {
      Progress progress = requireNonNull(subscription.progress());
      partitions.forEach(each -> lowest.merge(each, progress.offsetIn(each), Math::min));
    }
    return lowest;
  }

  private void apply(Batch batch) throws InterruptedException, ExecutionException {
    InvalidationBatch outdated = new InvalidationBatch(monitor);
    for (Subscription subscription : served) {
      Progress progress = requireNonNull(subscription.progress());
      for (Entry entry : batch.entries()) {
        if (entry.offset() >= progress.offsetIn(entry.partition())) {
          trace(entry, subscription, outdated);
        }
      }
    }
    record(outdated);
    monitor.onApplied(batch.entries());
    served.forEach(subscription -> subscription.advanceTo(batch.reached()));
  }

  private void trace(Entry entry, Subscription subscription, InvalidationBatch outdated) {
    RowSubscriber subscriber = subscription.subscriber;
    List<RowChange> changes = entry.changes();
    if (changes == null) {
      subscriber.caches().forEach(outdated::all); // Not even its table is known.
      return;
    }
    for (RowChange change : changes) {
      subscriber.trace(change, outdated);
      subscription.unseenTables.onChange(change.table());
      if (change.committedAt() != 0) {
        oldestCommit = Math.min(oldestCommit, change.committedAt());
      }
    }
  }

  private void record(InvalidationBatch outdated) throws InterruptedException, ExecutionException {
    outdated.apply().get();
    repeater.repeatLater(outdated);
  }

  /** Hands all work to the other nodes, which may not have this one's trouble. */
  private CompletableFuture<Void> stopWorking() {
    CompletableFuture<Void> handedOver = handOver(claimed.stream());
    closeReader();
    return handedOver;
  }

  private static CompletableFuture<Void> handOver(Stream<Subscription> leaving) {
    return Futures.all(
        leaving.filter(Subscription::isWorking).map(Subscription::handOver).toList());
  }

  private void closeReader() {
    RowSource.Reader closing = reader;
    reader = null;
    served = List.of();
    try {
      if (closing != null) {
        closing.close();
      }
    } catch (RuntimeException e) {
      log.debug("A reader of {} did not close cleanly", source, e);
    }
  }

  public void report(List<Health.Problem> problems) {
    monitor.report(problems);
  }

  public Map<ManagerStats.Count, Long> counts() {
    return monitor.counts();
  }

  public void close() {
    Thread running = thread;
    synchronized (this) {
      closed = true;
      if (running != null) {
        running.interrupt();
      }
    }
    if (running != null) {
      Uninterruptibles.joinUninterruptibly(running, STOP_LIMIT);
    }
  }
}
