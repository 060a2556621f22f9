package io.tieredcache.benchmarks.speed;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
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

  List<Target.Verdict> verdicts() {
    return row.targets.stream().flatMap(target -> target.judge(row, figures).stream()).toList();
  }
}
