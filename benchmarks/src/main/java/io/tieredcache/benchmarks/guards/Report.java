package io.tieredcache.benchmarks.guards;

import java.util.Locale;

/** Prints tables row by row as they are measured, and keeps the verdict. */
final class Report {
  private final long startNanos = System.nanoTime();
  private int failed;

  void table(String title, String... columns) {
    System.out.printf("%n[%d s] %s%n", seconds(), title);
    begin("");
    finish((Object[]) columns);
  }

  /** Names the row that is being measured. */
  void begin(String setting) {
    System.out.printf("  %-36s", setting);
    System.out.flush();
  }

  void finish(Object... cells) {
    for (Object cell : cells) {
      System.out.printf(
          "%15s",
          cell instanceof Number count
              ? String.format(Locale.ROOT, "%,d", count.longValue())
              : cell);
    }
    System.out.println();
  }

  void check(boolean holds, String condition) {
    failed += holds ? 0 : 1;
    System.out.println((holds ? "  PASS " : "  FAIL ") + condition);
  }

  boolean conclude() {
    System.out.printf(
        "%n[%d s] %s%n", seconds(), failed == 0 ? "All conditions hold." : "Failed: " + failed);
    return failed == 0;
  }

  private long seconds() {
    return (System.nanoTime() - startNanos) / 1_000_000_000;
  }
}
