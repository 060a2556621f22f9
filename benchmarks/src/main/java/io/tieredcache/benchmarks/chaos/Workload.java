package io.tieredcache.benchmarks.chaos;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.TieredCacheManager;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One node's callers. Each kind has its own threads, so reads go on while changes wait. */
final class Workload {
  private static final int READERS = 10;
  private static final int WRITERS = 3;
  private static final int INCREMENTERS = 2;
  private static final int TRANSACTION_WRITERS = 2;
  private static final int HANGING_COMMITS = 8;
  private static final double SHARE_OF_CHANGES = 0.03;
  private static final double INCREMENTS_PER_SECOND = 20;
  private static final double TRANSACTIONS_PER_SECOND = 12;
  private static final int SECONDS_BETWEEN_CLEARS = 45;
  private static final Logger log = LoggerFactory.getLogger(Workload.class);

  private final Recorder recorder;
  private final History history;
  private final Origin origin;
  private final Keys keys;
  private final double changesPerSecond;
  private final double readsPerSecond;
  private final SplittableRandom seeds;
  private final List<Thread> threads = new ArrayList<>();
  private volatile boolean stopped;

  Workload(Recorder recorder, Origin origin, int callsPerSecond, long seed) {
    this.recorder = recorder;
    this.origin = origin;
    history = recorder.history();
    keys = new Keys(history, recorder.subject().caches().keySet());
    changesPerSecond = callsPerSecond * SHARE_OF_CHANGES;
    readsPerSecond = callsPerSecond - changesPerSecond;
    seeds = new SplittableRandom(seed + recorder.node());
  }

  void start() {
    for (int i = 0; i < READERS; i++) {
      Reader reader = new Reader(recorder, origin, keys, seeds.split());
      spawn("reader-" + i, readsPerSecond / READERS, reader::readSomething);
    }
    for (int i = 0; i < WRITERS; i++) {
      RandomGenerator random = seeds.split();
      Writer writer = new Writer(recorder, origin, keys, random);
      spawn("writer-" + i, changesPerSecond / WRITERS, () -> changeOrClear(writer, random));
    }
    for (int i = 0; i < INCREMENTERS && !recorder.subject().counters().isEmpty(); i++) {
      Incrementer incrementer = new Incrementer(recorder, seeds.split());
      spawn(
          "incrementer-" + i,
          INCREMENTS_PER_SECOND / INCREMENTERS,
          incrementer::incrementSomething);
    }
    for (int i = 0; i < TRANSACTION_WRITERS && recorder.subject().manager() != null; i++) {
      spawn(
          "transactions-" + i,
          TRANSACTIONS_PER_SECOND / TRANSACTION_WRITERS,
          newTransactionWriter()::transact);
    }
  }

  private TransactionWriter newTransactionWriter() {
    TieredCacheManager manager = requireNonNull(recorder.subject().manager());
    return new TransactionWriter(recorder, manager, origin, keys, seeds.split());
  }

  /**
   * Starts transactions that stop for good just after the database's commit, and waits for that.
   * The caller then kills the process.
   */
  void hangInCommits() {
    CountDownLatch committed = new CountDownLatch(HANGING_COMMITS);
    Runnable hang =
        () -> {
          committed.countDown();
          while (true) {
            LockSupport.park();
          }
        };
    for (int i = 0; i < HANGING_COMMITS; i++) {
      KeyRange range = i % 2 == 0 ? KeyRange.TRANSACTED : KeyRange.TAGGED;
      TransactionWriter writer = newTransactionWriter();
      new Thread(() -> writer.commitPopularRow(range, hang), "doomed-" + i).start();
    }
    var unused = Uninterruptibles.awaitUninterruptibly(committed, Duration.ofSeconds(2));
  }

  private void changeOrClear(Writer writer, RandomGenerator random) {
    if (random.nextDouble(changesPerSecond * SECONDS_BETWEEN_CLEARS) < 1) {
      writer.clear();
    } else {
      writer.changeSomething();
    }
  }

  /** Returns whether every call ended in time. */
  boolean stop(Duration patience) {
    stopped = true;
    long deadline = System.nanoTime() + patience.toNanos();
    for (Thread thread : threads) {
      Uninterruptibles.joinUninterruptibly(
          thread, deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
      if (thread.isAlive()) {
        log.error("{} hangs at {}", thread.getName(), List.of(thread.getStackTrace()));
      }
    }
    return threads.stream().noneMatch(Thread::isAlive);
  }

  void readEveryKey() {
    new Reader(recorder, origin, keys, seeds.split()).readEveryKey();
  }

  void readPopularRowsStrictly() {
    Reader reader = new Reader(recorder, origin, keys, seeds.split());
    reader.readStrictly(Keys.popularOf(KeyRange.TRANSACTED));
    reader.readStrictly(Keys.popularOf(KeyRange.TAGGED));
  }

  void peekAtEveryKey() {
    new Reader(recorder, origin, keys, seeds.split()).peekAtEveryKey();
  }

  /** Keeps a pace, and makes up for at most five seconds of delay. */
  private void spawn(String name, double perSecond, Runnable call) {
    Runnable loop =
        () -> {
          for (long due = history.now(); !stopped; due += (long) (Entry.SECOND / perSecond)) {
            long now = history.now();
            due = Math.max(due, now - 5 * Entry.SECOND);
            if (due - now > 20 * Entry.MILLISECOND) {
              Uninterruptibles.sleepUninterruptibly(Duration.ofNanos(due - now));
            }
            call.run();
          }
        };
    Thread thread = new Thread(loop, name);
    threads.add(thread);
    thread.start();
  }
}
