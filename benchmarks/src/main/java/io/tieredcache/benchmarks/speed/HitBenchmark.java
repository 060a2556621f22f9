package io.tieredcache.benchmarks.speed;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.util.Collection;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntFunction;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * Times an in-JVM call with JMH. The contender's JVM already is a fork, started with JMH's compiler
 * hints, so JMH runs inside it.
 */
@State(Scope.Thread)
public class HitBenchmark {
  private static final int THREADS = 2;
  private static final int WARM_UP_ITERATIONS = 3;
  private static final MethodType CALL = MethodType.methodType(Object.class, int.class);

  /** The compiler inlines a call site's target, so later rows pay for no virtual call. */
  private static final MutableCallSite SITE = new MutableCallSite(CALL);

  private static final MethodHandle READ = SITE.dynamicInvoker();

  private int index = ThreadLocalRandom.current().nextInt();

  /** Makes one call. */
  @Benchmark
  public Object hit() throws Throwable {
    return (Object) READ.invokeExact(index++ & Integer.MAX_VALUE);
  }

  static Measurement measure(Pace.Schedule schedule, IntFunction<?> read)
      throws ReflectiveOperationException {
    SITE.setTarget(
        MethodHandles.publicLookup().findVirtual(IntFunction.class, "apply", CALL).bindTo(read));
    Measurement measurement = new Measurement();
    for (IterationResult round : run(schedule)) {
      var allocated = round.getSecondaryResults().get("gc.alloc.rate.norm");
      measurement
          .add(Metric.THROUGHPUT, round.getPrimaryResult().getScore())
          .add(Metric.ALLOCATED, requireNonNull(allocated).getScore());
    }
    return measurement;
  }

  private static Collection<IterationResult> run(Pace.Schedule schedule) {
    try {
      return new Runner(
              new OptionsBuilder()
                  .include(HitBenchmark.class.getName())
                  .forks(0)
                  .threads(THREADS)
                  .warmupIterations(WARM_UP_ITERATIONS)
                  .warmupTime(TimeValue.milliseconds(schedule.leastWarmUp().toMillis()))
                  .measurementIterations(schedule.rounds())
                  .measurementTime(TimeValue.milliseconds(schedule.round().toMillis()))
                  .addProfiler(GCProfiler.class)
                  .shouldFailOnError(true)
                  .verbosity(VerboseMode.SILENT)
                  .build())
          .runSingle()
          .getAggregatedResult()
          .getIterationResults();
    } catch (RunnerException e) {
      throw new IllegalStateException("JMH failed", e);
    }
  }
}
