package io.tieredcache.benchmarks.speed;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What Tiered Cache is to reach in a row. */
public final class Target {
  private final Metric metric;
  private final double bound;
  private final boolean relative;
  private final List<String> rivals;

  private Target(Metric metric, double bound, boolean relative, List<String> rivals) {
    this.metric = metric;
    this.bound = bound;
    this.relative = relative;
    this.rivals = rivals;
  }

  /** Asks to be at least this many times as good as the best peer. */
  public static Target atLeast(double times, Metric metric) {
    return new Target(metric, times, true, List.of());
  }

  /** Asks to take at most this many times the best peer's time or space. */
  public static Target within(double times, Metric metric) {
    return atLeast(1 / times, metric);
  }

  /** Asks for a cost below a fixed limit, in the metric's unit. */
  public static Target below(double limit, Metric metric) {
    return new Target(metric, limit, false, List.of());
  }

  /** Returns a copy that compares with the best of these contenders instead. */
  public Target of(String... contenders) {
    return new Target(metric, bound, relative, List.of(contenders));
  }

  Metric metric() {
    return metric;
  }

  /** Returns how many times as good as its rival Tiered Cache is to be. */
  double advantage() {
    return bound;
  }

  String describe(Row row) {
    if (!relative) {
      return metric.label + " < " + metric.format(bound);
    }
    String limit = metric.isRate() ? "≥ " + Metric.digits(bound) : "≤ " + Metric.digits(1 / bound);
    List<String> leftOut = row.peers.stream().filter(peer -> !rivals.contains(peer)).toList();
    String rival =
        switch (rivals.size()) {
          case 0 -> "best peer";
          case 1 -> rivals.get(0);
          default ->
              leftOut.size() == 1
                  ? "best peer but " + leftOut.get(0)
                  : "best of " + String.join(", ", rivals);
        };
    return metric.label + " " + limit + "× " + rival;
  }

  /** Returns a verdict, unless a contender that it depends on has no figures. */
  Optional<Verdict> judge(Row row, Map<String, Measurement> figures) {
    Measurement ours = figures.get(Row.OURS);
    if (ours == null) {
      return Optional.empty();
    } else if (!relative) {
      return Optional.of(new Verdict(this, ours, null, ours.median(metric) < bound));
    }
    List<String> names = rivals.isEmpty() ? row.peers : rivals;
    if (!figures.keySet().containsAll(names)) {
      return Optional.empty();
    }
    return figures.entrySet().stream()
        .filter(entry -> names.contains(entry.getKey()))
        .map(entry -> compare(ours, entry.getKey(), entry.getValue()))
        .min(Comparator.comparingDouble(Comparison::advantage))
        .map(best -> new Verdict(this, ours, best, best.advantage() >= bound));
  }

  private Comparison compare(Measurement ours, String rival, Measurement theirs) {
    double ratio = ours.median(metric) / theirs.median(metric);
    return new Comparison(rival, theirs, ratio, metric.isRate() ? ratio : 1 / ratio);
  }

  /** Our figure over a rival's is the ratio. An advantage above 1 means that ours is better. */
  record Comparison(String rival, Measurement theirs, double ratio, double advantage) {}

  /** A fixed limit has no comparison. */
  record Verdict(Target target, Measurement ours, @Nullable Comparison best, boolean met) {}
}
