package io.tieredcache.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The planner against a model of a server, over minutes of simulated time. */
class SweepPlannerTest {
  private static final long MB = 1_000_000;
  private static final long GIB = 1L << 30;

  @ParameterizedTest
  @CsvSource({"50000, 50", "50000, 1073", "6000, 10", "100, 2"})
  void theBudgetHoldsUnderChurn(int keysPerSecond, long megabytes) {
    Server server = new Server(megabytes * MB, 0, "noeviction");

    server.churn(keysPerSecond, 900);

    assertThat(server.peakBackupBytes).isLessThan(megabytes * MB * 5 / 4 + 2 * MB);
    assertThat(server.backupBytes()).isGreaterThan(megabytes * MB / 2);
  }

  @ParameterizedTest
  @CsvSource({"20000, 64", "50000, 512"})
  void theDefaultBudgetNeverFillsASmallServer(int keysPerSecond, long megabytes) {
    Server server = new Server(GIB, megabytes * MB, "noeviction");
    server.churn(0, 90); // The churn begins during a long rest.

    server.churn(keysPerSecond, 600);

    assertThat(server.peakBackupBytes).isBetween(megabytes * MB / 4, megabytes * MB * 3 / 4);
  }

  @Test
  void backupsKeepAShareOfAServerThatOthersHaveFilledAndThatEvicts() {
    Server server = new Server(GIB, 100 * MB, "allkeys-lru");
    server.foreignBytes = 100 * MB;

    server.churn(100, 1_200);

    assertThat(server.backupBytes()).isBetween(5 * MB, 13 * MB);
  }

  @Test
  void backupsWithinTheBudgetStayAndAreLookedAtOnceAMinute() {
    Server server = new Server(GIB, 0, "noeviction");
    server.churn(1_000, 100);
    server.churn(0, 10);
    long bytes = server.backupBytes();
    int passes = server.passes;

    server.churn(0, 600);

    assertThat(server.backupBytes()).isEqualTo(bytes).isGreaterThanOrEqualTo(100_000 * 180L);
    assertThat(server.passes - passes).isBetween(8, 10);
  }

  @Test
  void aBudgetOfNothingCausesNoHasteOverATrickle() {
    Server server = new Server(0, 0, "noeviction");

    server.churn(10, 600);

    assertThat(server.peakBackupBytes).isLessThan(MB / 5);
    assertThat(server.busyMillis).isLessThan(6_000);
  }

  /**
   * Records of 180 bytes that live for 2 s, spread evenly over the buckets that a scan visits in
   * turn. A step takes a millisecond, and 4 µs for each key.
   */
  private static final class Server {
    private static final int BUCKETS = 32;
    private static final int RECORD_BYTES = 180;
    private static final long LIFE_MILLIS = 2_000;
    private static final long SLICE_MILLIS = 100;

    long foreignBytes = MB;
    long peakBackupBytes;
    long busyMillis;
    int passes;

    private final SweepPlanner planner;
    private final long maxBytes;
    private final String policy;

    /** The bytes that were written up to the end of each slice of time. */
    private final List<Long> written = new ArrayList<>(List.of(0L));

    /** The oldest slice that each bucket still holds. */
    private final int[] oldest = new int[BUCKETS];

    private long now;
    private int keysPerSecond;

    Server(long budget, long maxBytes, String policy) {
      this.planner = new SweepPlanner(budget, 1);
      this.maxBytes = maxBytes;
      this.policy = policy;
    }

    void churn(int rate, int seconds) {
      keysPerSecond = rate;
      long end = now + seconds * 1_000L;
      boolean goesOn = false;
      while (now < end) {
        if (goesOn || planner.isDue(now, memory(), false, false)) {
          goesOn = pass();
        }
        advance(goesOn ? 0 : 1_000);
      }
    }

    private boolean pass() {
      passes++;
      long startedAt = now;
      int doomedClass = planner.doomedClass();
      NavigableMap<Integer, Long> found = new TreeMap<>();
      int steps = 2;
      double work = steps;
      for (int bucket = 0; bucket < BUCKETS; bucket++) {
        double keys = bytes(bucket, written.size() - 1) / (double) RECORD_BYTES;
        for (int slice = oldest[bucket]; slice < expiredSlices(); slice++) {
          long age = now - LIFE_MILLIS - slice * SLICE_MILLIS;
          int ageClass = (int) (8 * Math.log((double) age) / Math.log(2));
          found.merge(ageClass, (written.get(slice + 1) - written.get(slice)) / BUCKETS, Long::sum);
          oldest[bucket] = ageClass >= doomedClass ? slice + 1 : oldest[bucket];
        }
        double pages = keys / 1_000;
        steps += (int) pages;
        work += pages * 5;
        advance((long) (pages * (5 + planner.pauseMillis(found, memory(), now))));
      }
      advance(2);
      busyMillis += (long) work;
      var findings = new SweepPlanner.Findings(found, startedAt, steps, (long) work, false);
      return planner.passEnded(findings, memory(), now);
    }

    private void advance(long millis) {
      now += millis;
      while (written.size() <= now / SLICE_MILLIS) {
        long added = keysPerSecond * SLICE_MILLIS / 1_000 * RECORD_BYTES;
        written.add(written.get(written.size() - 1) + added);
      }
      peakBackupBytes = Math.max(peakBackupBytes, backupBytes());
    }

    private int expiredSlices() {
      return (int) Math.max(0, (now - LIFE_MILLIS) / SLICE_MILLIS);
    }

    private long bytes(int bucket, int upToSlice) {
      return (written.get(upToSlice) - written.get(oldest[bucket])) / BUCKETS;
    }

    private long bytesUpTo(int slice) {
      return Arrays.stream(oldest).mapToLong(from -> written.get(slice) - written.get(from)).sum()
          / BUCKETS;
    }

    long backupBytes() {
      return bytesUpTo(expiredSlices());
    }

    private ServerInfo memory() {
      long used = foreignBytes + bytesUpTo(written.size() - 1);
      return new ServerInfo(
          "used_memory:%d\nmaxmemory:%d\nmaxmemory_policy:%s"
              .formatted(maxBytes == 0 ? used : Math.min(used, maxBytes), maxBytes, policy));
    }
  }
}
