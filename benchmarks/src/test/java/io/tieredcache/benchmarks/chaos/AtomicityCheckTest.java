package io.tieredcache.benchmarks.chaos;

import static io.tieredcache.benchmarks.chaos.Entry.ALL;
import static io.tieredcache.benchmarks.chaos.Entry.NONE;
import static io.tieredcache.benchmarks.chaos.Entry.Outcome.OK;

import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import org.junit.jupiter.api.Test;

class AtomicityCheckTest extends HandWrittenHistory {

  @Test
  void twoCallsMayReplaceOneValueOnlyIfRedisLostTheFirst() {
    int first = update(WRITER, OK, NONE, 0);
    update(WRITER, OK, first, 100);
    update(READER, Outcome.MISS, first, 101);
    assertBroken();

    update(READER, OK, first, 200);
    assertBroken(Promise.ATOMIC);

    note(Kind.TAIL_AT_RISK, ALL, 50, 150);
    assertBroken();
  }

  @Test
  void twoCallsMayBothFindNothingOnlyIfRedisLostData() {
    update(WRITER, OK, NONE, 100);
    update(READER, OK, NONE, 101);
    assertBroken(Promise.ATOMIC);

    note(Kind.REDIS_LOST_DATA, ALL, 102, 103);
    assertBroken();
  }

  @Test
  void aCallThatSaysItChangedNothingMustNotHave() {
    update(READER, OK, update(WRITER, Outcome.MISS, NONE, 0), 100);
    assertBroken(Promise.ATOMIC);
  }

  private int update(int node, Outcome outcome, int replaced, long start) {
    return add(Kind.UPDATE, outcome, node, KeyRange.COUNTERS.first, 1, replaced, start, start + 10);
  }
}
