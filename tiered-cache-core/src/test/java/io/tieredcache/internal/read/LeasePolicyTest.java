package io.tieredcache.internal.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.internal.format.StoredRecord;
import io.tieredcache.internal.l2.Command;
import io.tieredcache.internal.l2.Reply;
import io.tieredcache.internal.read.LeasePolicy.Next;
import io.tieredcache.internal.write.WriteParts;
import org.junit.jupiter.api.Test;

class LeasePolicyTest {
  private static final long START = 1_000_000;

  private final WriteParts parts = new WriteParts();
  private final LeasePolicy policy = new LeasePolicy("rows", parts.cache.expiry);
  private final PendingRead<Integer, String> read =
      new PendingRead<>(parts.cache.keys.of(1), parts.cache.asyncCaller());

  private Next meetLease(long token, long afterMillis) {
    long now = START + afterMillis;
    Command command = policy.commandFor(read, ReadMode.LOAD, false);
    StoredRecord record = StoredRecord.parse(StoredRecord.formatLease(1, token, now + 3_000));
    Reply reply = Reply.to(command, Reply.Status.DONE, record, new Reply.Moment(0, now, 1, 0));
    return policy.nextStep(read, ReadMode.LOAD, command, reply);
  }

  @Test
  void leasesThatAreGivenBackAtOnceDoNotStartASecondLoad() {
    for (int token = 1; token <= 5; token++) {
      assertThat(meetLease(token, token)).isEqualTo(Next.WAIT);
    }
    assertThat(meetLease(5, 2_000)).as("the last one is a slow load").isEqualTo(Next.WAIT);
  }

  @Test
  void aReadThatHasWaitedForTwoLoadsRunsItsOwn() {
    assertThat(meetLease(1, 0)).isEqualTo(Next.WAIT);
    assertThat(meetLease(2, 300)).isEqualTo(Next.WAIT);
    assertThat(meetLease(3, 600)).isEqualTo(Next.LOAD);
  }

  @Test
  void aStreamOfShortLoadsStarvesNobody() {
    for (int millis = 0; millis < 200; millis += 10) {
      assertThat(meetLease(1 + millis, millis)).isEqualTo(Next.WAIT);
    }
    assertThat(meetLease(201, 200)).isEqualTo(Next.LOAD);
  }
}
