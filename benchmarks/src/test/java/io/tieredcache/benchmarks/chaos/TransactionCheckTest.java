package io.tieredcache.benchmarks.chaos;

import static io.tieredcache.benchmarks.chaos.Entry.ALL;
import static io.tieredcache.benchmarks.chaos.Entry.NONE;

import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import org.junit.jupiter.api.Test;

class TransactionCheckTest extends HandWrittenHistory {

  private int transaction(Outcome outcome) {
    return add(Kind.TRANSACTION, outcome, WRITER, ALL, 2, NONE, 5_000, 5_100);
  }

  /** Returns the load of the row that the commit has replaced. */
  private int commitAndDie() {
    int old = load(READER, 1, 10, 20);
    add(Kind.COMMIT, Outcome.OK, WRITER, key, 2, transaction(Outcome.OK), 5_090, 5_100);
    note(Kind.DEAD, WRITER, 5_110, 9_000);
    return old;
  }

  @Test
  void aPlainReadMayLagBehindACommitButAStrictOneMayNot() {
    int old = commitAndDie();
    read(READER, Outcome.L1, old, 5_200);
    assertBroken();

    note(Kind.SYNC, READER, 5_300, 5_310);
    read(READER, Outcome.L1, old, 5_400);
    assertBroken(Promise.COMMIT);
  }

  @Test
  void aKilledWriterLeavesNothingStaleUnlessItsLockMayBeLost() {
    read(READER, Outcome.L2, commitAndDie(), 7_200);
    assertBroken(Promise.COMMIT);

    note(Kind.REDIS_LOST_DATA, ALL, 5_095, 5_096);
    assertBroken();
  }

  @Test
  void aValueOfATransactionIsSharedOnlyAfterItsCommit() {
    int committed = transaction(Outcome.OK);
    read(READER, Outcome.L2, committed, 5_200);
    assertBroken();

    read(READER, Outcome.L2, committed, 5_050);
    assertBroken(Promise.PRIVATE);
  }

  @Test
  void aValueThatWasRolledBackIsNeverShared() {
    read(READER, Outcome.L2, transaction(Outcome.MISS), 9_000);
    assertBroken(Promise.PRIVATE);
  }

  @Test
  void aTransactionSeesItsOwnChange() {
    add(Kind.READ_BACK, Outcome.MISS, WRITER, key, 2, transaction(Outcome.OK), 5_010, 5_020);
    assertBroken(Promise.P1);
  }
}
