package io.tieredcache.benchmarks.speed;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.google.common.base.Strings;
import io.tieredcache.benchmarks.speed.Target.Comparison;
import io.tieredcache.benchmarks.speed.Target.Verdict;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A run's results as Markdown. */
final class Tables {
  private Tables() {}

  /** Returns a line for each target, and how many were met. */
  static String targets(List<Outcome> outcomes) {
    List<List<String>> lines = new ArrayList<>();
    lines.add(List.of("work", "target", "Tiered Cache", "best rival", "ratio", "result"));
    for (Outcome outcome : outcomes) {
      String title = outcome.row.title;
      for (Target target : outcome.row.targets) {
        List<String> line = new ArrayList<>(List.of(title, target.describe(outcome.row)));
        line.add(cell(outcome, Row.OURS, target.metric()));
        line.addAll(
            target
                .judge(outcome.row, outcome.figures)
                .map(Tables::judgement)
                .orElse(List.of("", "", outcome.failed.isEmpty() ? "not run" : "**failed**")));
        lines.add(line);
        title = "";
      }
    }
    long met = outcomes.stream().flatMap(o -> o.verdicts().stream()).filter(Verdict::met).count();
    return layOut(lines) + "\n%d of %d targets met.\n".formatted(met, lines.size() - 1);
  }

  private static List<String> judgement(Verdict verdict) {
    String result = verdict.met() ? "met" : "**missed**";
    Comparison best = verdict.best();
    if (best == null) {
      return List.of("", "", result);
    }
    return List.of(
        best.theirs().format(verdict.target().metric()) + ", " + best.rival(),
        Metric.digits(best.ratio()) + "×",
        result);
  }

  /** Returns a table for each suite, with every contender's figures. */
  static String figures(List<Outcome> outcomes) {
    Map<String, List<Outcome>> suites =
        outcomes.stream().collect(groupingBy(o -> o.suite.name(), LinkedHashMap::new, toList()));
    return suites.entrySet().stream()
        .map(suite -> "### " + suite.getKey() + "\n\n" + figuresOfSuite(suite.getValue()))
        .collect(joining("\n"));
  }

  private static String figuresOfSuite(List<Outcome> outcomes) {
    List<String> contenders =
        outcomes.stream().flatMap(o -> o.row.workloads.keySet().stream()).distinct().toList();
    List<String> header = new ArrayList<>(List.of("work", ""));
    header.addAll(contenders);
    List<List<String>> lines = new ArrayList<>(List.of(header));
    for (Outcome outcome : outcomes) {
      String title = outcome.row.title;
      for (Metric metric :
          outcome.figures.values().stream()
              .flatMap(m -> m.metrics().stream())
              .distinct()
              .toList()) {
        List<String> line = new ArrayList<>(List.of(title, metric.label));
        contenders.forEach(contender -> line.add(cell(outcome, contender, metric)));
        lines.add(line);
        title = "";
      }
    }
    return layOut(lines);
  }

  private static String cell(Outcome outcome, String contender, Metric metric) {
    Measurement figures = outcome.figures.get(contender);
    if (figures != null && figures.metrics().contains(metric)) {
      return figures.format(metric);
    }
    return outcome.failed.contains(contender) ? "failed" : "";
  }

  /** Pads the cells, so that the table also reads in a terminal. */
  private static String layOut(List<List<String>> lines) {
    List<Integer> widths =
        IntStream.range(0, lines.get(0).size())
            .mapToObj(
                i -> lines.stream().mapToInt(line -> line.get(i).length()).max().orElseThrow())
            .toList();
    List<List<String>> ruled = new ArrayList<>(lines);
    ruled.add(1, widths.stream().map(width -> "-".repeat(Math.max(1, width))).toList());
    return ruled.stream()
        .map(
            line ->
                IntStream.range(0, line.size())
                    .mapToObj(i -> Strings.padEnd(line.get(i), widths.get(i), ' '))
                    .collect(joining(" | ", "| ", " |\n")))
        .collect(joining());
  }
}
