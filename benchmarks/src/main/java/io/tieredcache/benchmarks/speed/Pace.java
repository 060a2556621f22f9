package io.tieredcache.benchmarks.speed;

import com.google.common.util.concurrent.Uninterruptibles;
import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.function.Consumer;

/** How long a row warms up and is measured. */
enum Pace {
  SMOKE(250, 250, 2, 250),
  QUICK(500, 3_000, 3, 300),
  FULL(1_000, 12_000, 5, 400),
  /** The first wide row of its kind in a JVM. */
  WIDE(500, 15_000, 3, 200),
  /** The wide rows that follow it. */
  WARM(500, 2_000, 3, 200);

  private static final Duration WARM_UP_STEP = Duration.ofMillis(250);
  private static final Duration REST = Duration.ofMillis(40);
  private static final int MOST_RESTS = 25;
  private static final double QUIET_COMPILER = 0.1;
  private static final int QUIET_STEPS = 4;

  private final long leastWarmUpMillis;
  private final long mostWarmUpMillis;
  private final int rounds;
  private final long roundMillis;

  Pace(long leastWarmUpMillis, long mostWarmUpMillis, int rounds, long roundMillis) {
    this.leastWarmUpMillis = leastWarmUpMillis;
    this.mostWarmUpMillis = mostWarmUpMillis;
    this.rounds = rounds;
    this.roundMillis = roundMillis;
  }

  /** Returns the pace of a row whose code the JVM has already run. */
  Pace onceWarm() {
    return this == WIDE ? WARM : this;
  }

  Schedule stretched(double factor) {
    return new Schedule(
        Duration.ofMillis(Math.round(leastWarmUpMillis * factor)),
        Duration.ofMillis(Math.round(mostWarmUpMillis * factor)),
        rounds,
        Duration.ofMillis(Math.round(roundMillis * factor)));
  }

  record Schedule(Duration leastWarmUp, Duration mostWarmUp, int rounds, Duration round) {

    /** Returns the time of all rounds. */
    Duration measured() {
      return round.multipliedBy(rounds);
    }

    /** Runs the work in steps, for the least time and then until the JIT compiler is quiet. */
    void warmUp(Consumer<Duration> work) {
      long start = System.nanoTime();
      long enough = Math.min(QUIET_STEPS, mostWarmUp.dividedBy(WARM_UP_STEP) / QUIET_STEPS);
      int quietSteps = 0;
      long elapsed;
      do {
        long compiled = compilerMillis();
        work.accept(WARM_UP_STEP);
        letCompilerCatchUp();
        boolean quiet = compilerMillis() - compiled < QUIET_COMPILER * WARM_UP_STEP.toMillis();
        // A compilation counts only once it ends, so one quiet step proves little.
        quietSteps = quiet ? quietSteps + 1 : 0;
        elapsed = System.nanoTime() - start;
      } while (elapsed < (quietSteps >= enough ? leastWarmUp : mostWarmUp).toNanos());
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
