package io.tieredcache.benchmarks.chaos;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A tag of the workload. It stands for a run of keys, and its name tells which. */
record Tag(int first, int count) {
  private static final Pattern NAME = Pattern.compile("rows (\\d+)\\+(\\d+)");

  static Tag narrow(int key) {
    return around(key, 2);
  }

  static Tag wide(int key) {
    return around(key, 16);
  }

  private static Tag around(int key, int count) {
    return new Tag(key - (key - KeyRange.TAGGED.first) % count, count);
  }

  /** Returns the tags of a value. The cache learns them only from the result of its load. */
  static List<String> namesOf(String value) {
    int key = Row.parse(value).key();
    return List.of(narrow(key).name(), wide(key).name());
  }

  /** Returns null if the text is no tag's name. */
  static @Nullable Tag named(String text) {
    Matcher name = NAME.matcher(text);
    return name.matches()
        ? new Tag(Integer.parseInt(name.group(1)), Integer.parseInt(name.group(2)))
        : null;
  }

  String name() {
    return "rows " + first + "+" + count;
  }

  Set<Integer> keys() {
    return IntStream.range(first, first + count)
        .boxed()
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }
}
