package io.tieredcache.benchmarks.speed;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.math.Quantiles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One contender's figures for a row: for each metric, a sample per round. */
public final class Measurement {
  private final Map<Metric, List<Double>> samples = new EnumMap<>(Metric.class);

  /** Adds a round's sample. */
  @CanIgnoreReturnValue
  public Measurement add(Metric metric, double sample) {
    samples.computeIfAbsent(metric, unused -> new ArrayList<>()).add(sample);
    return this;
  }

  /** Adds another measurement's throughput, counted in keys, under a more specific name. */
  @CanIgnoreReturnValue
  Measurement addThroughputAs(Metric metric, Measurement other, int keysPerCall) {
    other.samples(Metric.THROUGHPUT).forEach(sample -> add(metric, sample * keysPerCall));
    return this;
  }

  Set<Metric> metrics() {
    return samples.keySet();
  }

  double median(Metric metric) {
    return Quantiles.median().compute(samples(metric));
  }

  /** Returns the median, and half the range of the rounds as a share of it. */
  String format(Metric metric) {
    List<Double> rounds = samples(metric);
    double median = median(metric);
    String figure = metric.format(median);
    if (rounds.size() == 1 || figure.equals(metric.format(0))) {
      return figure;
    }
    double range = Collections.max(rounds) - Collections.min(rounds);
    return figure + " ±" + Math.round(50 * range / median) + "%";
  }

  /** Returns those of the figures that were measured, in one line. */
  String format(List<Metric> wanted) {
    return wanted.stream()
        .filter(samples::containsKey)
        .map(metric -> metric.label + " " + format(metric))
        .collect(joining(", "));
  }

  /** Returns the line that {@link #decode} reads in another JVM. */
  String encode() {
    return samples.entrySet().stream()
        .flatMap(entry -> entry.getValue().stream().map(sample -> entry.getKey() + "=" + sample))
        .collect(joining(" "));
  }

  static Measurement decode(String line) {
    Measurement measurement = new Measurement();
    for (String sample : Splitter.on(' ').split(line)) {
      List<String> parts = Splitter.on('=').splitToList(sample);
      measurement.add(Metric.valueOf(parts.get(0)), Double.parseDouble(parts.get(1)));
    }
    return measurement;
  }

  private List<Double> samples(Metric metric) {
    return requireNonNull(samples.get(metric), () -> "the row did not measure " + metric);
  }
}
