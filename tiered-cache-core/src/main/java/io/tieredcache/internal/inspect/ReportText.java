package io.tieredcache.internal.inspect;

import static java.util.stream.Collectors.joining;

import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import io.tieredcache.internal.runtime.Millis;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** Writes times, sizes and tables for people to read. */
final class ReportText {
  private static final List<String> SIZE_UNITS = List.of("B", "KiB", "MiB", "GiB", "TiB");

  private ReportText() {}

  static boolean isEndless(Duration span) {
    return span.toMillis() > Millis.FOREVER / 2;
  }

  static String span(Duration span) {
    if (span.toDays() > 0) {
      return span.toDays() + "d " + span.toHoursPart() + "h";
    } else if (span.toHours() > 0) {
      return span.toHours() + "h " + span.toMinutesPart() + "m";
    } else if (span.toMinutes() > 0) {
      return span.toMinutes() + "m " + span.toSecondsPart() + "s";
    }
    return span.toSeconds() > 0 ? span.toSeconds() + "s" : span.toMillis() + "ms";
  }

  static String size(long bytes) {
    double amount = (double) bytes;
    int unit = 0;
    for (; amount >= 1024 && unit < SIZE_UNITS.size() - 1; unit++) {
      amount /= 1024;
    }
    return String.format(
        Locale.ROOT, unit == 0 ? "%.0f %s" : "%.1f %s", amount, SIZE_UNITS.get(unit));
  }

  /** Aligns the columns, and masks control characters so that a name cannot forge a line. */
  static String table(List<List<String>> rows) {
    int[] widths =
        IntStream.range(0, rows.get(0).size())
            .map(column -> rows.stream().mapToInt(row -> row.get(column).length()).max().orElse(0))
            .toArray();
    return rows.stream()
        .map(
            row ->
                IntStream.range(0, widths.length)
                    .mapToObj(column -> Strings.padEnd(row.get(column), widths[column], ' '))
                    .collect(joining("  ")))
        .map(line -> CharMatcher.javaIsoControl().replaceFrom(line.stripTrailing(), '?'))
        .collect(joining("\n"));
  }
}
