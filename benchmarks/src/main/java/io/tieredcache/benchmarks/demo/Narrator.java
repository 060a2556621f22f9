package io.tieredcache.benchmarks.demo;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.errorprone.annotations.FormatMethod;
import java.time.Duration;
import java.util.Locale;
import java.util.function.BooleanSupplier;

/** Tells the story, and ends it if what it says is not so. */
final class Narrator {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private Narrator() {}

  /** Says what is about to happen. */
  @FormatMethod
  static void say(String format, Object... arguments) {
    System.out.println(String.format(Locale.ROOT, format, arguments).indent(2).stripTrailing());
  }

  /** Shows what was measured. */
  @FormatMethod
  static void show(String format, Object... arguments) {
    System.out.println("    > " + String.format(Locale.ROOT, format, arguments));
  }

  static void expect(boolean holds, String claim) {
    if (!holds) {
      throw new IllegalStateException("it is not true that " + claim);
    }
  }

  /** Waits for a condition, and returns how many milliseconds that took. */
  @CanIgnoreReturnValue
  static double await(String claim, BooleanSupplier condition) throws InterruptedException {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      expect(System.nanoTime() - start < PATIENCE.toNanos(), claim);
      Thread.sleep(1);
    }
    return (double) (System.nanoTime() - start) / 1e6;
  }
}
