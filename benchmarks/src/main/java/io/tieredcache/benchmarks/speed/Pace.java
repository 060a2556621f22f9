package io.tieredcache.benchmarks.speed;

import com.google.common.util.concurrent.Uninterruptibles;
import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.function.Consumer;

/** How long a row warms up and is measured. */
enum Pace {
  SMOKE,
  QUICK,
  FULL;

  private static final Duration WARM_UP_STEP = Duration.ofMillis(250);
  private static final Duration REST = Duration.ofMillis(40);
  private static final int MOST_RESTS = 25;
  private static final double QUIET_COMPILER = 0.1;
  private static final int QUIET_STEPS = 4;

  /**
   * Returns the schedule of a row, which is the same for every contender.
   *
   * @param warm whether the JVM has already run a row of the same code
   */
  Schedule schedule(Row.Kind kind, boolean warm) {
    if (this == SMOKE) {
      return Schedule.ofMillis(250, 250, 2, 250);
    }
    boolean quick = this == QUICK;
    return switch (kind) {
      case CALL ->
          quick ? Schedule.ofMillis(500, 2_000, 3, 250) : Schedule.ofMillis(1_000, 12_000, 5, 400);
      case TRAFFIC -> {
        long least = warm ? (quick ? 1_500 : 5_000) : (quick ? 15_000 : 30_000);
        // A later row's deletions or loads may reach code that the first has left uncompiled.
        long most = least + (quick ? 6_000 : 15_000);
        yield Schedule.ofMillis(least, most, quick ? 3 : 5, quick ? 600 : 1_000);
      }
      case COLD_START -> Schedule.ofMillis(0, 0, 1, 15_000);
      case MATRIX -> Schedule.ofMillis(500, warm ? 2_000 : 15_000, 3, 200);
    };
  }

  record Schedule(Duration leastWarmUp, Duration mostWarmUp, int rounds, Duration round) {
    static Schedule ofMillis(long leastWarmUp, long mostWarmUp, int rounds, long round) {
      return new Schedule(
          Duration.ofMillis(leastWarmUp),
          Duration.ofMillis(mostWarmUp),
          rounds,
          Duration.ofMillis(round));
    }

    Schedule stretched(double factor) {
      return ofMillis(
          Math.round((double) leastWarmUp.toMillis() * factor),
          Math.round((double) mostWarmUp.toMillis() * factor),
          rounds,
          Math.round((double) round.toMillis() * factor));
    }

    /** Returns the time of all rounds. */
    Duration measured() {
      return round.multipliedBy(rounds);
    }

    /** Runs the work in steps, for the least time and then until the JIT compiler is quiet. */
    void warmUp(Consumer<Duration> work) {
      long start = System.nanoTime();
      long enough = Math.min(QUIET_STEPS, mostWarmUp.dividedBy(WARM_UP_STEP) / QUIET_STEPS);
      int quietSteps = 0;
      long elapsed = 0;
      while (elapsed < (quietSteps >= enough ? leastWarmUp : mostWarmUp).toNanos()) {
        long compiled = compilerMillis();
        work.accept(WARM_UP_STEP);
        letCompilerCatchUp();
        boolean quiet = compilerMillis() - compiled < QUIET_COMPILER * WARM_UP_STEP.toMillis();
        // A compilation counts only once it ends, so one quiet step proves little.
        quietSteps = quiet ? quietSteps + 1 : 0;
        elapsed = System.nanoTime() - start;
      }
    }

    /** Among 64 busy callers the compiler gets next to no time, and would seem to be done. */
    private static void letCompilerCatchUp() {
      var system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
      for (int rests = 0; rests < MOST_RESTS; rests++) {
        long before = system.getProcessCpuTime();
        Uninterruptibles.sleepUninterruptibly(REST);
        if (system.getProcessCpuTime() - before < REST.toNanos() / 2) {
          return;
        }
      }
    }

    private static long compilerMillis() {
      return ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
    }
  }
}
