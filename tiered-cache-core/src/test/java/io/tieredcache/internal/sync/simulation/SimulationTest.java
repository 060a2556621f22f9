package io.tieredcache.internal.sync.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.OutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Plays {@code -Dschedules} seeds from {@code -Dseed} on. A failure lists the broken checks with
 * the first seed of each, and the trace of the first of all.
 */
class SimulationTest {
  private final PrintStream log = System.err;

  /** Each schedule's outages would be logged as warnings. */
  @BeforeEach
  void muteLog() {
    System.setErr(new PrintStream(OutputStream.nullOutputStream()));
  }

  @AfterEach
  void restoreLog() {
    System.setErr(log);
  }

  @Test
  @Timeout(value = 1, unit = TimeUnit.HOURS)
  void noScheduleBreaksAPromise() {
    long first = Long.getLong("seed", 0);
    int schedules = Integer.getInteger("schedules", 10_000);
    Map<String, List<Long>> seedsByCheck = new TreeMap<>();
    List<String> trace = new ArrayList<>();
    long reads = 0;
    for (long seed = first; seed < first + schedules; seed++) {
      try {
        reads += Schedule.play(seed, null);
      } catch (Violation violation) {
        seedsByCheck.computeIfAbsent(violation.check, check -> new ArrayList<>()).add(seed);
        if (trace.isEmpty()) {
          trace.addAll(traceOf(seed));
        }
      }
    }
    System.out.printf("%d schedules, %d judged reads%n", schedules, reads);

    List<String> broken = new ArrayList<>();
    seedsByCheck.forEach(
        (check, seeds) ->
            broken.add(
                "%s: %d schedules, first -Dseed=%d".formatted(check, seeds.size(), seeds.get(0))));
    assertThat(broken)
        .withFailMessage(() -> String.join("\n", broken) + "\n\n" + String.join("\n", trace))
        .isEmpty();
    assertThat(reads).as("judged reads").isGreaterThan(10L * schedules);
  }

  @Test
  void aSeedPlaysTheSameEveryTime() {
    for (long seed = 0; seed < 50; seed++) {
      assertThat(traceOf(seed)).isEqualTo(traceOf(seed)).isNotEqualTo(traceOf(seed + 1));
    }
  }

  private static List<String> traceOf(long seed) {
    List<String> trace = new ArrayList<>();
    try {
      Schedule.play(seed, trace);
    } catch (Violation violation) {
      // The trace tells of it.
    }
    return trace;
  }
}
