package io.tieredcache.benchmarks.speed;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What the contenders achieved in a row. */
final class Outcome {
  final Suite suite;
  final Row row;
  final Map<String, Measurement> figures = new LinkedHashMap<>();
  final Set<String> failed = new LinkedHashSet<>();

  Outcome(Suite suite, Row row) {
    this.suite = suite;
    this.row = row;
  }

  String id() {
    return suite.name() + "/" + row.name;
  }

  String heading() {
    return row.heading == null ? suite.title() : row.heading;
  }

  /** An advantage above 1 means that Tiered Cache is better, whether more or less is good. */
  record Comparison(String peer, double advantage) {}

  /** Compares with the best peer, unless a contender that could be it has no figure. */
  Optional<Comparison> againstBestPeer(Metric metric) {
    if (!has(Row.OURS, metric) || !row.peers.stream().allMatch(peer -> has(peer, metric))) {
      return Optional.empty();
    }
    return row.peers.stream()
        .filter(peer -> metric.isComparable())
        .map(peer -> compare(peer, metric))
        .min(Comparator.comparingDouble(Comparison::advantage));
  }

  private Comparison compare(String peer, Metric metric) {
    double ratio = median(Row.OURS, metric) / median(peer, metric);
    return new Comparison(peer, metric.isRate() ? ratio : 1 / ratio);
  }

  boolean has(String contender, Metric metric) {
    Measurement measurement = figures.get(contender);
    return measurement != null && measurement.metrics().contains(metric);
  }

  double median(String contender, Metric metric) {
    return requireNonNull(figures.get(contender)).median(metric);
  }
}
