package io.tieredcache.benchmarks.hibernate;

import static com.google.common.base.Preconditions.checkState;

import io.tieredcache.benchmarks.speed.Measurement;
import io.tieredcache.benchmarks.speed.Row;
import io.tieredcache.benchmarks.speed.Suite;
import io.tieredcache.benchmarks.speed.Trial;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.hibernate.Session;

/** Whole transactions, from opening the session to closing it, with strict reads and Kafka. */
public final class HibernateSuite implements Suite {
  /** The callers of a row that has many. */
  public static final int CALLERS = 16;

  private static final int ACCOUNTS = 1_000;
  private static final int WRITE_PERCENT = 5;

  @Override
  public String name() {
    return "hibernate";
  }

  @Override
  public String title() {
    return "Hibernate";
  }

  @Override
  public List<Row> rows() {
    return List.of(
        reads("find-20-alone", "20 cached entities", 1, session -> find(session, 20)),
        reads("find-1-alone", "One cached entity", 1, session -> find(session, 1)),
        reads("find-20", "20 cached entities", CALLERS, session -> find(session, 20)),
        reads("find-1", "One cached entity", CALLERS, session -> find(session, 1)),
        reads("query", "A cached query", CALLERS, HibernateSuite::query),
        row("mix", "95% reads and 5% updates of an entity", CALLERS, HibernateSuite::mix));
  }

  private interface Work {
    Measurement measure(Trial trial, Provider provider, Bank bank, int callers);
  }

  private static Row reads(String name, String title, int callers, Consumer<Session> read) {
    return row(
        name,
        title,
        callers,
        (trial, provider, bank, count) -> {
          long before = bank.statements();
          Measurement measured = trial.drive(count, call -> bank.factory.inTransaction(read));
          long statements = bank.statements() - before;
          checkState(
              provider == Provider.NONE || statements == 0,
              "a row of cache hits ran %s SQL statements",
              statements);
          return measured;
        });
  }

  private static Row row(String name, String title, int callers, Work work) {
    Row row = Row.named(name, title + ", " + callers + (callers == 1 ? " caller" : " callers"));
    for (Provider provider : Provider.values()) {
      Row.Workload workload =
          trial -> work.measure(trial, provider, warm(trial, provider), callers);
      switch (provider) {
        case OURS -> row.ours(workload);
        case REDISSON -> row.peer(provider.label, workload);
        case CAFFEINE, NONE -> row.reference(provider.label, workload);
      }
    }
    return row;
  }

  private static Bank warm(Trial trial, Provider provider) {
    Bank bank = Bank.open(trial, provider, Bank.accounts(provider));
    bank.openAccounts(ACCOUNTS);
    bank.factory.inTransaction(
        session -> {
          for (int id = 0; id < ACCOUNTS; id++) {
            session.find(Account.class, id);
            Bank.queryBalance(session, id);
          }
        });
    return bank;
  }

  private static void find(Session session, int count) {
    int first = anyAccount();
    for (int i = 0; i < count; i++) {
      checkState(session.find(Account.class, (first + i) % ACCOUNTS) != null);
    }
  }

  private static void query(Session session) {
    checkState(Bank.queryBalance(session, anyAccount()) == 0);
  }

  private static Measurement mix(Trial trial, Provider provider, Bank bank, int callers) {
    return trial.drive(
        callers,
        call -> {
          if (ThreadLocalRandom.current().nextInt(100) >= WRITE_PERCENT) {
            bank.factory.inTransaction(session -> find(session, 1));
            return;
          }
          while (!bank.tryWrite(session -> session.find(Account.class, anyAccount()).balance++)) {
            // Another caller updated the same account, so this one takes another.
          }
        });
  }

  private static int anyAccount() {
    return ThreadLocalRandom.current().nextInt(ACCOUNTS);
  }
}
