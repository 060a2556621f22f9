package io.tieredcache.benchmarks.chaos;

import static io.tieredcache.benchmarks.chaos.Entry.ALL;
import static io.tieredcache.benchmarks.chaos.Entry.NONE;
import static io.tieredcache.benchmarks.chaos.Entry.Outcome.BACKUP;
import static io.tieredcache.benchmarks.chaos.Entry.Outcome.DETOURED;
import static io.tieredcache.benchmarks.chaos.Entry.Outcome.FAILED;
import static io.tieredcache.benchmarks.chaos.Entry.Outcome.L1;
import static io.tieredcache.benchmarks.chaos.Entry.Outcome.L2;
import static io.tieredcache.benchmarks.chaos.Entry.Outcome.OK;
import static io.tieredcache.benchmarks.chaos.Entry.Outcome.ORIGIN;
import static io.tieredcache.benchmarks.chaos.Promise.P1;
import static io.tieredcache.benchmarks.chaos.Promise.P2;
import static io.tieredcache.benchmarks.chaos.Promise.P3;
import static io.tieredcache.benchmarks.chaos.Promise.P4;
import static io.tieredcache.benchmarks.chaos.Promise.P5;
import static io.tieredcache.benchmarks.chaos.Promise.P6;
import static io.tieredcache.benchmarks.chaos.Promise.P7;
import static io.tieredcache.benchmarks.chaos.Promise.P8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;

/** Broken histories, each beside the nearest one that the promise allows. Times are in ms. */
class CheckerTest extends HandWrittenHistory {
  @Test
  void aNodeMustSeeItsOwnChangeEvenWhenCutOff() {
    int old = load(WRITER, 1, 0, 5);
    note(Kind.REDIS_SILENT, WRITER, 112, 900);
    change(Kind.PUT, OK, 100, 110);
    read(WRITER, L1, old, 105);
    assertBroken();

    read(WRITER, L1, old, 120);
    assertBroken(P1);
  }

  @Test
  void aChangeThatThrewPromisesNothing() {
    int old = load(WRITER, 1, 0, 5);
    note(Kind.REDIS_SILENT, WRITER, 90, 120);
    change(Kind.INVALIDATE, FAILED, 100, 110);
    read(WRITER, L1, old, 9_000);
    assertBroken();
  }

  @Test
  void anExpiredValueMayBeServedOnlyAsABackup() {
    int old = load(WRITER, 1, 0, 5);
    change(Kind.EXPIRE, OK, 100, 110);
    read(WRITER, BACKUP, old, 120);
    assertBroken();

    read(WRITER, L2, old, 130);
    assertBroken(P1);
  }

  @Test
  void anInvalidatedValueMayNotBeServedAsABackup() {
    int old = load(WRITER, 1, 0, 5);
    change(Kind.CLEAR, OK, 100, 110);
    read(WRITER, BACKUP, old, 120);
    assertBroken(P1);
  }

  @Test
  void notFoundIsStaleAfterAnInsert() {
    change(Kind.PUT, OK, 100, 110);
    add(Kind.READ, L1, WRITER, key, 1, NONE, 120, 121);
    assertBroken(P1);
  }

  @Test
  void aLoadThatRacedAChangeMayAnswerItsCallerButNotBeStored() {
    int raced = load(READER, 1, 90, 150);
    change(Kind.INVALIDATE, OK, 100, 110);
    add(Kind.READ, ORIGIN, READER, key, 1, raced, 89, 151);
    assertBroken();

    read(0, L1, raced, 160);
    assertBroken(P2);
  }

  @Test
  void redisMayNotHoldAReplacedValue() {
    int old = load(READER, 1, 0, 5);
    change(Kind.INVALIDATE, OK, 100, 110);
    add(Kind.PEEK, L2, READER, key, 1, old, 111, 112);
    assertBroken(P2);
  }

  @Test
  void stalenessEndsAfterTwoSecondsEvenWithoutKafkaOrTheWriter() {
    int old = load(READER, 1, 0, 5);
    change(Kind.INVALIDATE, OK, 100, 110);
    note(Kind.KAFKA_SURELY_CUT, ALL, 0, 9_000);
    note(Kind.DEAD, WRITER, 111, 9_000);
    read(READER, L1, old, 2_100);
    assertBroken();
    assertThat(Checker.check(history).worstStalenessInReach).isEqualTo(1_990 * Entry.MILLISECOND);

    read(READER, L1, old, 2_120);
    assertBroken(P3);
  }

  @Test
  void theTwoSecondsCountFromWhenTheNodeReachesRedis() {
    int old = load(READER, 1, 0, 5);
    note(Kind.REDIS_SILENT, READER, 50, 5_000);
    change(Kind.INVALIDATE, OK, 100, 110);
    read(READER, BACKUP, old, 6_900);
    assertBroken();

    read(READER, BACKUP, old, 7_100);
    assertBroken(P3);
  }

  @Test
  void aNodeCannotExcuseItselfByReportingAnOutage() {
    int old = load(READER, 1, 0, 5);
    note(Kind.DEGRADED, READER, 50, 5_000);
    change(Kind.INVALIDATE, OK, 100, 110);
    read(READER, BACKUP, old, 3_000);
    assertBroken(P3);
  }

  @Test
  void aPauseCountsTowardsTheTwoSeconds() {
    int old = load(READER, 1, 0, 5);
    note(Kind.STALLED, READER, 50, 2_500);
    change(Kind.INVALIDATE, OK, 100, 110);
    read(READER, L1, old, 2_501);
    assertBroken(P3);

    note(Kind.CLOCK_JUMPED, READER, 10, 11); // Its clock may have run slowly since.
    assertBroken();
  }

  @Test
  void aBusyMachineExcusesOnlyAShortOutage() {
    int old = load(READER, 1, 0, 5);
    note(Kind.MACHINE_BUSY, ALL, 0, 9_000);
    note(Kind.DEGRADED, READER, 50, 9_000);
    change(Kind.INVALIDATE, OK, 100, 110);
    read(READER, BACKUP, old, 5_000);
    assertBroken();

    read(READER, BACKUP, old, 5_100);
    assertBroken(P3);
  }

  @Test
  void theGuardMayNotRejectAnAnnouncedKey() {
    key = KeyRange.GUARDED.first;
    change(Kind.INVALIDATE, OK, 100, 110);
    add(Kind.READ, L1, READER, key, 0, NONE, 120, 121);
    assertBroken();

    add(Kind.READ, Outcome.GUARD, READER, key, 0, NONE, 120, 121);
    assertBroken(P4);
  }

  @Test
  void aRowThatAlwaysExistedMustBeFound() {
    add(Kind.PEEK, Outcome.MISS, READER, key, -1, NONE, 120, 121);
    assertBroken();

    add(Kind.READ, OK, READER, key, -1, NONE, 120, 121);
    assertBroken(P8);
  }

  @Test
  void aNodeOnAnotherPrimaryLearnsOfChangesFromKafkaAlone() {
    int old = load(READER, 1, 0, 5);
    note(Kind.OTHER_PRIMARY, READER, 50, 20_000);
    change(Kind.INVALIDATE, OK, 100, 110);
    publish(109, 115);
    note(Kind.SYNC, READER, 130, 135);
    read(READER, L2, old, 9_000);
    assertBroken();

    note(Kind.HEARD, READER, 500, 510);
    assertBroken(P5);
  }

  @Test
  void aWriterThatReachesKafkaMustPublish() {
    int old = load(READER, 1, 0, 5);
    note(Kind.OTHER_PRIMARY, READER, 50, 20_000);
    change(Kind.INVALIDATE, OK, 100, 110);
    note(Kind.HEARD, READER, 6_000, 6_010);
    read(READER, L2, old, 9_000);
    assertBroken(P5);

    note(Kind.KAFKA_SURELY_CUT, WRITER, 90, 8_000);
    assertBroken();
  }

  @Test
  void aReaderThatWaitedInVainForTwoLoadsMayLoadButNotKeepTheValue() {
    load(WRITER, 1, 1_000, 3_000);
    int own = load(READER, 1, 1_500, 1_600);
    add(Kind.READ, ORIGIN, READER, key, 1, own, 900, 1_601);
    assertBroken(P6);

    load(0, 1, 850, 950);
    assertBroken();

    read(READER, L1, own, 1_700);
    assertBroken(P6);
  }

  @Test
  void aChangeOrSyncMayThrowOnlyNearAFaultOfRedis() {
    note(Kind.REDIS_SILENT, ALL, 0, 1_000);
    change(Kind.PUT, FAILED, 1_500, 1_510);
    assertBroken();

    note(Kind.KAFKA_SURELY_CUT, ALL, 19_000, 21_000);
    note(Kind.DEGRADED, READER, 19_000, 21_000);
    add(Kind.SYNC, FAILED, READER, ALL, 0, NONE, 20_000, 20_001);
    assertBroken(Promise.ERRORS);
  }

  @Test
  void aSyncCoversTheChangesBeforeItsCall() {
    int old = load(READER, 1, 0, 5);
    change(Kind.PUT, OK, 100, 110);
    note(Kind.SYNC, READER, 105, 115);
    note(Kind.REDIS_SILENT, READER, 116, 117);
    add(Kind.SYNC, FAILED, READER, ALL, 0, NONE, 116, 117);
    read(READER, L1, old, 120);
    assertBroken();

    note(Kind.SYNC, READER, 130, 135);
    read(READER, L1, old, 140);
    assertBroken(P4);
  }

  @Test
  void aValueThatWasGoneMayNotReturnWithAnOldSnapshot() {
    int old = loseAChange();
    read(READER, L2, old, 4_100);
    assertBroken(P5);
  }

  @Test
  void aLostChangeNeedsTheWriterOrKafkaToTell() {
    int old = loseAChange();
    note(Kind.DEAD, WRITER, 111, 3_000);
    read(READER, L2, old, 20_000);
    assertBroken();

    publish(108, 110);
    assertBroken(P5);
  }

  private int loseAChange() {
    int old = load(READER, 1, 0, 5);
    note(Kind.TAIL_AT_RISK, ALL, 50, 4_000);
    change(Kind.INVALIDATE, OK, 100, 110);
    note(Kind.REDIS_SILENT, ALL, 3_000, 4_000);
    return old;
  }

  @Test
  void aChangeDuringAnOutageCountsOnceKafkaHasDeliveredIt() {
    int old = load(READER, 1, 0, 5);
    note(Kind.REDIS_SILENT, ALL, 50, 9_000);
    change(Kind.INVALIDATE, DETOURED, 100, 110);
    publish(101, 109);
    read(READER, L1, old, 3_000);
    assertBroken();

    note(Kind.HEARD, READER, 500, 510);
    assertBroken(P5);
  }

  @Test
  void aChangeThatCanBeRecordedNowhereMustThrow() {
    note(Kind.REDIS_SILENT, WRITER, 0, 1_000);
    note(Kind.REDIS_SURELY_CUT, WRITER, 0, 1_000);
    note(Kind.KAFKA_SURELY_CUT, ALL, 0, 500);
    change(Kind.INVALIDATE, FAILED, 100, 110);
    change(Kind.INVALIDATE, DETOURED, 100, 600);
    assertBroken();

    change(Kind.INVALIDATE, OK, 200, 210);
    assertBroken(P5);
  }

  @Test
  void loadsMayOverlapOnlyAcrossAChange() {
    load(WRITER, 1, 100, 200);
    load(READER, 1, 150, 250);
    assertBroken(P6);

    change(Kind.INVALIDATE, OK, 120, 130);
    assertBroken();
  }

  @Test
  void withoutRedisEachNodeMayLoadOnce() {
    note(Kind.REDIS_SILENT, ALL, 0, 1_000);
    load(WRITER, 1, 100, 200);
    load(READER, 1, 150, 250);
    assertBroken();

    load(READER, 1, 160, 260);
    assertBroken(P6);
  }

  @Test
  void aLoadThatLostItsLeaseMayNotBeStored() {
    note(Kind.STALLED, WRITER, 110, 4_000);
    int overtaken = load(WRITER, 1, 100, 4_100);
    int successor = load(READER, 1, 3_200, 3_300);
    read(0, L2, successor, 3_400);
    assertBroken();

    read(0, L2, overtaken, 4_200);
    assertBroken(P6);
  }

  @Test
  void aReaderWithABackupMayNotLoad() {
    int copy = cacheASteadyKey();
    read(READER, BACKUP, copy, 1_000);
    assertBroken();

    read(READER, ORIGIN, load(READER, 1, 2_000, 2_001), 2_000);
    assertBroken(P7);
  }

  @Test
  void aReaderWithABackupMayNotWaitForAnotherNode() {
    cacheASteadyKey();
    add(Kind.READ, L2, READER, key, 1, load(WRITER, 1, 1_000, 4_000), 1_100, 4_010);
    assertBroken(P7);
  }

  @Test
  void aReadMayFailOnlyWithoutOriginAndCopy() {
    note(Kind.ORIGIN_FAULTY, ALL, 500, 2_000);
    add(Kind.READ, FAILED, READER, key, 0, NONE, 1_000, 1_001);
    assertBroken();

    cacheASteadyKey();
    add(Kind.READ, FAILED, READER, key, 0, NONE, 1_000, 1_001);
    assertBroken(P8);
  }

  @Test
  void aReadMayNotFailForWantOfRedis() {
    note(Kind.REDIS_GONE, ALL, 500, 2_000);
    add(Kind.READ, FAILED, READER, key, 0, NONE, 1_000, 1_001);
    assertBroken(P8);
  }

  @Test
  void theOriginsLoadIsBounded() {
    add(Kind.LOAD, OK, READER, key, 1, Loaders.MAX_CONCURRENT + 1, 0, 5);
    assertBroken(P8);
  }

  @Test
  void aCallThatLoadsNothingMustNotHang() {
    add(Kind.PEEK, Outcome.MISS, READER, key, 0, NONE, 0, 13_000);
    assertBroken(P8);

    note(Kind.STALLED, READER, 1_000, 6_000);
    assertBroken();
  }

  @Test
  void aNodeMustRecover() {
    add(Kind.RECOVERY, Outcome.BROKEN, READER, ALL, 0, NONE, 0, 40_000);
    assertBroken(P8);
  }

  @Test
  void aViolationIsShownWithItsLoadChangeAndFaults() {
    read(READER, L2, loseAChange(), 4_100);
    StringWriter text = new StringWriter();
    Checker.check(history).print(new PrintWriter(text));
    assertThat(text.toString())
        .containsSubsequence(
            "VIOLATION of P5",
            "node 2 LOAD key 5 v1",
            "TAIL_AT_RISK",
            "node 1 INVALIDATE key 5 v2",
            "REDIS_SILENT",
            "node 2 READ key 5 v1 L2");
  }

  @Test
  void theAuditorMustJudgeEntriesAndRaiseNoAlarm() {
    assertThat(Checker.check(history).shortfalls()).contains("AUDIT");

    add(Kind.AUDIT, Outcome.OK, READER, Entry.ALL, 0, 50, 0, 200);
    assertThat(Checker.check(history).shortfalls()).doesNotContain("AUDIT");
    assertBroken();

    add(Kind.AUDIT, Outcome.FAILED, READER, Entry.ALL, 0, 1, 200, 400);
    assertBroken(Promise.AUDIT);
  }

  @Test
  void aHistoryThatTestsNothingShowsThat() {
    read(READER, L1, load(READER, 1, 0, 5), 10);
    assertThat(Checker.check(history).checked).containsExactly(P6);
    assertThat(Checker.check(history).shortfalls())
        .contains("P1", "P4", "ATOMIC", "the cache spring", "answers from L2");
  }

  private int cacheASteadyKey() {
    key = KeyRange.STEADY.first;
    note(Kind.SYNC, READER, 1, 2);
    int copy = load(READER, 1, 10, 15);
    read(READER, L1, copy, 20);
    return copy;
  }
}
