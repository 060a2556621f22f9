package io.tieredcache.benchmarks.speed;

import com.google.common.util.concurrent.Futures;
import io.tieredcache.benchmarks.speed.Trial.Call;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.DoubleSupplier;
import java.util.function.LongConsumer;
import org.HdrHistogram.Histogram;

/** A closed loop: each caller makes its next call as soon as its last has returned. */
final class LoadDriver {
  private final int callers;
  private final Call call;
  private final long callsPerRound;
  private final LongConsumer beforeRound;
  private final DoubleSupplier redisCpuSeconds;
  private final AtomicLong next = new AtomicLong();

  /**
   * Prepares a run.
   *
   * @param callsPerRound ends a round early, for calls that use something up
   * @param beforeRound untimed, and told the number of the round's first call
   */
  LoadDriver(
      int callers,
      Call call,
      long callsPerRound,
      LongConsumer beforeRound,
      DoubleSupplier redisCpuSeconds) {
    this.redisCpuSeconds = redisCpuSeconds;
    this.callers = callers;
    this.call = call;
    this.callsPerRound = callsPerRound;
    this.beforeRound = beforeRound;
  }

  Measurement measure(Pace.Schedule schedule) {
    ExecutorService threads = Executors.newFixedThreadPool(callers);
    try {
      schedule.warmUp(length -> round(threads, length, new Measurement()));
      Measurement measurement = new Measurement();
      for (int i = 0; i < schedule.rounds(); i++) {
        round(threads, schedule.round(), measurement);
      }
      return measurement;
    } finally {
      threads.shutdownNow();
    }
  }

  private void round(ExecutorService threads, Duration length, Measurement into) {
    long first = next.get();
    long limit = first + callsPerRound;
    beforeRound.accept(first);
    double redisCpuBefore = redisCpuSeconds.getAsDouble();
    long start = System.nanoTime();
    long deadline = start + length.toNanos();
    List<Future<Histogram>> results = new ArrayList<>();
    for (int i = 0; i < callers; i++) {
      results.add(threads.submit(() -> callUntil(deadline, limit)));
    }
    results.forEach(Futures::getUnchecked);
    double seconds = (System.nanoTime() - start) / 1e9;
    double redisCpu = redisCpuSeconds.getAsDouble() - redisCpuBefore;
    next.accumulateAndGet(limit, Math::min);

    Histogram nanos = newHistogram();
    results.forEach(result -> nanos.add(Futures.getUnchecked(result)));
    into.add(Metric.THROUGHPUT, (double) nanos.getTotalCount() / seconds)
        .add(Metric.REDIS_CPU, redisCpu * 1e6 / (double) nanos.getTotalCount())
        .add(Metric.MEAN, nanos.getMean() / 1e3)
        .add(Metric.P50, (double) nanos.getValueAtPercentile(50) / 1e3)
        .add(Metric.P99, (double) nanos.getValueAtPercentile(99) / 1e3);
  }

  private Histogram callUntil(long deadline, long limit) throws Exception {
    Histogram nanos = newHistogram();
    long now = System.nanoTime();
    for (long number = next.getAndIncrement(); number < limit; number = next.getAndIncrement()) {
      long began = now;
      call.run(number);
      now = System.nanoTime();
      nanos.recordValue(now - began);
      if (now - deadline >= 0) {
        break;
      }
    }
    return nanos;
  }

  private static Histogram newHistogram() {
    return new Histogram(Duration.ofHours(1).toNanos(), 2);
  }
}
