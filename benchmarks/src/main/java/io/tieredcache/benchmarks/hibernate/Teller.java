package io.tieredcache.benchmarks.hibernate;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Futures;
import io.tieredcache.benchmarks.peers.Servers;
import jakarta.transaction.Status;
import jakarta.transaction.Synchronization;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.ToIntFunction;
import org.hibernate.Session;
import org.hibernate.stat.Statistics;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One JVM of {@link HibernateChaos}. Balances and statements only grow, and a transaction that will
 * roll back writes a negative number, so each read can be judged on its own.
 */
public final class Teller {
  static final int ACCOUNTS = 16;

  private static final int THREADS = 4;
  private static final int UNCOMMITTED = -1;

  /** While a writer cannot reach Redis, other nodes learn of its commits only this much later. */
  private static final Executor AFTER_KAFKAS_DELIVERY =
      CompletableFuture.delayedExecutor(2, TimeUnit.SECONDS);

  private static final Logger log = LoggerFactory.getLogger(Teller.class);

  /** What a run counts. */
  enum Count {
    TRANSACTIONS,
    READS,
    STALE_ENTITIES,
    STALE_COLLECTIONS,
    STALE_QUERIES,
    UNCOMMITTED_READS,
    ERRORS_WITHOUT_A_FAULT,
    ERRORS_IN_A_FAULT,
    CONFLICTS,
    CACHE_HITS
  }

  private final Bank bank;
  private final Ledger ledger;
  private long reportedHits;
  private volatile boolean stopped;

  private Teller(Bank bank, Ledger ledger) {
    this.bank = bank;
    this.ledger = ledger;
  }

  /**
   * Takes its provider, servers, ledger and seed. One line of input starts it, and one stops it.
   */
  public static void main(String[] args) {
    try {
      serve(args);
    } catch (IOException | RuntimeException e) {
      System.err.print(Throwables.getStackTraceAsString(e));
      System.exit(1);
    }
    System.exit(0);
  }

  private static void serve(String[] args) throws IOException {
    Bank bank =
        new Bank(
            Provider.valueOf(args[0]),
            new Servers(args[1], args[2]),
            args[3],
            Integer.parseInt(args[4]));
    Teller teller = new Teller(bank, new Ledger(Path.of(args[5])));
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    System.out.println("ready");
    input.readLine();
    List<Future<?>> running = teller.start(new SplittableRandom(Long.parseLong(args[6])));
    input.readLine();
    teller.stopped = true;
    running.forEach(Futures::getUnchecked);
    bank.close();
    System.out.println("stopped");
  }

  private List<Future<?>> start(SplittableRandom seeds) {
    bank.factory.getStatistics().setStatisticsEnabled(true);
    ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    List<Future<?>> running = new ArrayList<>();
    for (int thread = 0; thread < THREADS; thread++) {
      SplittableRandom random = seeds.split();
      running.add(
          threads.submit(
              () -> {
                while (!stopped) {
                  attempt(random.nextInt(ACCOUNTS), random.nextInt(1_000));
                  reportHits();
                }
              }));
    }
    return running;
  }

  private void attempt(int id, int draw) {
    boolean faultyAtStart = ledger.isRedisFaulty();
    try {
      transact(id, draw);
    } catch (RuntimeException e) {
      if (faultyAtStart || ledger.isRedisFaulty()) {
        count(Count.ERRORS_IN_A_FAULT);
      } else {
        log.error("A transaction failed while Redis was well", e);
        count(Count.ERRORS_WITHOUT_A_FAULT);
      }
    }
    count(Count.TRANSACTIONS);
  }

  private synchronized void reportHits() {
    Statistics statistics = bank.factory.getStatistics();
    long hits = statistics.getSecondLevelCacheHitCount() + statistics.getQueryCacheHitCount();
    ledger.add(Count.CACHE_HITS, Math.toIntExact(hits - reportedHits));
    reportedHits = hits;
  }

  private void count(Count count) {
    ledger.add(count, 1);
  }

  /** Of a thousand transactions, 50 write. */
  private void transact(int id, int draw) {
    if (draw < 30) {
      write(id, session -> ++session.find(Account.class, id).balance);
    } else if (draw < 40) {
      write(ACCOUNTS + id, session -> extendStatement(session.find(Account.class, id)));
    } else if (draw < 42) {
      write(id, session -> depositInBulk(session, id));
    } else if (draw < 49) {
      rollBack(id);
    } else if (draw < 50) {
      bank.factory.getCache().evictEntityData(Account.class, id);
      readBalance(id);
    } else if (draw < 600) {
      readBalance(id);
    } else if (draw < 800) {
      read(
          ACCOUNTS + id,
          Count.STALE_COLLECTIONS,
          session -> session.find(Account.class, id).statement.get(0));
    } else {
      read(id % 4, Count.STALE_QUERIES, session -> Bank.queryBalance(session, id % 4));
    }
  }

  private void readBalance(int id) {
    read(id, Count.STALE_ENTITIES, session -> session.find(Account.class, id).balance);
  }

  private void read(int counter, Count ifStale, ToIntFunction<Session> read) {
    int least = ledger.committed(counter);
    int found = bank.factory.fromTransaction(read::applyAsInt);
    count(Count.READS);
    if (found < least) {
      count(found == UNCOMMITTED ? Count.UNCOMMITTED_READS : ifStale);
    }
  }

  private static int extendStatement(Account account) {
    int next = account.statement.get(0) + 1;
    account.statement.set(0, next);
    return next;
  }

  private static int depositInBulk(Session session, int id) {
    session
        .createMutationQuery("update versioned Account set balance = balance + 1 where id = :id")
        .setParameter("id", id)
        .executeUpdate();
    return session
        .createSelectionQuery("select balance from Account where id = :id", Integer.class)
        .setParameter("id", id)
        .getSingleResult();
  }

  /** Tells the ledger as soon as the database has committed, before the cache has unlocked. */
  private void write(int counter, ToIntFunction<Session> write) {
    boolean committed =
        bank.tryWrite(
            session -> {
              int value = write.applyAsInt(session);
              session
                  .getTransaction()
                  .registerSynchronization(
                      new Synchronization() {
                        @Override
                        public void beforeCompletion() {}

                        @Override
                        public void afterCompletion(int status) {
                          if (status == Status.STATUS_COMMITTED) {
                            noteCommit(counter, value);
                          }
                        }
                      });
            });
    if (!committed) {
      count(Count.CONFLICTS);
    }
  }

  private void noteCommit(int counter, int value) {
    if (ledger.isRedisFaulty()) {
      AFTER_KAFKAS_DELIVERY.execute(() -> ledger.raise(counter, value));
    } else {
      ledger.raise(counter, value);
    }
  }

  private void rollBack(int id) {
    boolean flushed =
        bank.tryWrite(
            session -> {
              session.find(Account.class, id).balance = UNCOMMITTED;
              session.flush();
              session.clear();
              session.find(Account.class, id);
              Bank.queryBalance(session, id);
              session.getTransaction().rollback();
              session.beginTransaction();
            });
    if (!flushed) {
      count(Count.CONFLICTS);
    }
  }
}
