package io.tieredcache.benchmarks.speed;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.google.common.base.Strings;
import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import io.tieredcache.benchmarks.speed.Target.Comparison;
import io.tieredcache.benchmarks.speed.Target.Verdict;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A run's results as Markdown. */
final class Tables {
  private Tables() {}

  /** Returns the matrix, a line for each target outside it, and how many targets were met. */
  static String summary(List<Outcome> outcomes) {
    Table<String, String, Outcome> cells = HashBasedTable.create();
    Set<String> columns = new LinkedHashSet<>();
    List<Outcome> others = new ArrayList<>();
    for (Outcome outcome : outcomes) {
      Row.Cell cell = outcome.row.cell;
      if (cell == null) {
        others.add(outcome);
      } else {
        cells.put(cell.line(), cell.column(), outcome);
        columns.add(cell.column());
      }
    }
    long met = outcomes.stream().flatMap(o -> o.verdicts().stream()).filter(Verdict::met).count();
    int all = outcomes.stream().mapToInt(outcome -> outcome.row.targets.size()).sum();
    return (cells.isEmpty() ? "" : matrix(cells, columns) + "\n")
        + (others.isEmpty() ? "" : targets(others) + "\n")
        + "%d of %d targets met.\n".formatted(met, all);
  }

  /** A cell has our figure, and its ratio to the best rival's. */
  private static String matrix(Table<String, String, Outcome> cells, Set<String> columns) {
    List<String> header = new ArrayList<>(List.of("factor", ""));
    header.addAll(columns);
    List<List<String>> lines = new ArrayList<>(List.of(header));
    for (String factor : cells.rowKeySet()) {
      String title = factor;
      for (Target target : cells.row(factor).values().iterator().next().row.targets) {
        List<String> line = new ArrayList<>(List.of(title, target.metric().label));
        columns.forEach(column -> line.add(figureAndRatio(cells.get(factor, column), target)));
        lines.add(line);
        title = "";
      }
    }
    return layOut(lines);
  }

  private static String figureAndRatio(@Nullable Outcome outcome, Target target) {
    if (outcome == null) {
      return "";
    }
    Measurement ours = outcome.figures.get(Row.OURS);
    Metric metric = target.metric();
    String noRatio = outcome.failed.isEmpty() ? "" : "**failed**";
    if (ours == null) {
      return noRatio;
    }
    String ratio =
        target
            .judge(outcome.row, outcome.figures)
            .map(Verdict::best)
            .map(best -> Metric.digits(best.ratio()) + "×")
            .orElse(noRatio);
    return metric.format(ours.median(metric)) + (ratio.isEmpty() ? "" : ", " + ratio);
  }

  private static String targets(List<Outcome> outcomes) {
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
    return layOut(lines);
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
