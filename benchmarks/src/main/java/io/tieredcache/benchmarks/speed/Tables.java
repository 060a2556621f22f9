package io.tieredcache.benchmarks.speed;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.google.common.base.Strings;
import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A run's results as Markdown. */
final class Tables {
  private Tables() {}

  /** Returns a table for each heading, with every contender's figures. */
  static String of(List<Outcome> outcomes) {
    Map<String, List<Outcome>> byHeading =
        outcomes.stream().collect(groupingBy(Outcome::heading, LinkedHashMap::new, toList()));
    return byHeading.entrySet().stream()
        .map(table -> "### " + table.getKey() + "\n\n" + table(table.getValue()))
        .collect(joining("\n"));
  }

  private static String table(List<Outcome> outcomes) {
    return layOut(outcomes.get(0).row.cell == null ? figures(outcomes) : matrix(outcomes));
  }

  private static List<List<String>> figures(List<Outcome> outcomes) {
    List<String> contenders =
        outcomes.stream()
            .flatMap(
                outcome ->
                    Stream.concat(outcome.figures.keySet().stream(), outcome.failed.stream()))
            .distinct()
            .toList();
    List<String> header = new ArrayList<>(List.of("Work", ""));
    contenders.forEach(name -> header.add(name.replace(Row.OURS, "Tiered Cache")));
    header.add("Against the best peer");
    List<List<String>> lines = new ArrayList<>(List.of(header));
    for (Outcome outcome : outcomes) {
      String title = outcome.row.title;
      for (Metric metric : outcome.row.metrics) {
        List<String> line = new ArrayList<>(List.of(title, metric.label));
        contenders.forEach(contender -> line.add(figure(outcome, contender, metric)));
        line.add(advantage(outcome, metric));
        lines.add(line);
        title = "";
      }
    }
    return lines;
  }

  private static String figure(Outcome outcome, String contender, Metric metric) {
    if (outcome.has(contender, metric)) {
      return requireNonNull(outcome.figures.get(contender)).format(metric);
    }
    return outcome.failed.contains(contender) ? "failed" : "";
  }

  private static String advantage(Outcome outcome, Metric metric) {
    return outcome
        .againstBestPeer(metric)
        .map(best -> Metric.digits(best.advantage()) + "×")
        .orElse("");
  }

  /** A cell has our figure, and its ratio to the best peer's. */
  private static List<List<String>> matrix(List<Outcome> outcomes) {
    Table<String, String, Outcome> cells = HashBasedTable.create();
    Set<String> columns = new LinkedHashSet<>();
    for (Outcome outcome : outcomes) {
      Row.Cell cell = requireNonNull(outcome.row.cell);
      cells.put(cell.line(), cell.column(), outcome);
      columns.add(cell.column());
    }
    List<String> header = new ArrayList<>(List.of("Factor", ""));
    header.addAll(columns);
    List<List<String>> lines = new ArrayList<>(List.of(header));
    for (String factor : cells.rowKeySet()) {
      String title = factor;
      for (Metric metric : outcomes.get(0).row.metrics) {
        List<String> line = new ArrayList<>(List.of(title, metric.label));
        columns.forEach(column -> line.add(figureAndRatio(cells.get(factor, column), metric)));
        lines.add(line);
        title = "";
      }
    }
    return lines;
  }

  private static String figureAndRatio(@Nullable Outcome outcome, Metric metric) {
    if (outcome == null) {
      return "";
    } else if (!outcome.failed.isEmpty()) {
      return "failed";
    } else if (!outcome.has(Row.OURS, metric)) {
      return "";
    }
    String ratio = advantage(outcome, metric);
    return metric.format(outcome.median(Row.OURS, metric)) + (ratio.isEmpty() ? "" : ", " + ratio);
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
