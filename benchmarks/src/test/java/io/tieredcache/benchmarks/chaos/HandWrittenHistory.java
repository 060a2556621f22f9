package io.tieredcache.benchmarks.chaos;

import static io.tieredcache.benchmarks.chaos.Entry.ALL;
import static io.tieredcache.benchmarks.chaos.Entry.NONE;
import static io.tieredcache.benchmarks.chaos.Entry.Outcome.OK;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.util.ArrayList;
import java.util.List;

/** Lets a test write a history line by line, with times in ms. */
abstract class HandWrittenHistory {
  static final int WRITER = 1;
  static final int READER = 2;

  final List<Entry> history = new ArrayList<>();
  int key = 5;

  void assertBroken(Promise... promises) {
    assertThat(Checker.check(history).violated.elementSet()).containsExactly(promises);
  }

  int load(int node, int version, long start, long end) {
    return add(Kind.LOAD, OK, node, key, version, 1, start, end);
  }

  /** Replaces version 1. */
  void change(Kind kind, Outcome outcome, long start, long end) {
    add(kind, outcome, WRITER, key, 2, NONE, start, end);
  }

  void read(int node, Outcome source, int maker, long start) {
    add(Kind.READ, source, node, key, history.get(maker).version(), maker, start, start + 1);
  }

  void publish(long start, long end) {
    add(Kind.PUBLISH, OK, WRITER, key, 0, NONE, start, end);
  }

  void note(Kind kind, int node, long start, long end) {
    add(kind, OK, node, ALL, 0, NONE, start, end);
  }

  int add(
      Kind kind, Outcome outcome, int node, int of, int version, int detail, long start, long end) {
    int id = history.size();
    long unit = Entry.MILLISECOND;
    history.add(new Entry(id, kind, outcome, node, of, version, detail, start * unit, end * unit));
    return id;
  }
}
