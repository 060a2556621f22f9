package io.tieredcache.benchmarks.speed;

import java.math.BigDecimal;
import java.math.MathContext;

/** What a figure counts. */
public enum Metric {
  /** Calls per second. */
  THROUGHPUT("throughput", "/s"),
  /** Reads per second, in a row that also times writes. */
  L2_HITS("L2 hits", "/s"),
  /** Writes per second, in a row that also times reads. */
  WRITES("writes", "/s"),
  /** The median time of a call, in microseconds. */
  P50("p50", " µs"),
  /** The 99th percentile of the time of a call, in microseconds. */
  P99("p99", " µs"),
  /** Bytes allocated per call. */
  ALLOCATED("allocated", " B"),
  /** Bytes of heap per entry. */
  HEAP("heap", " B"),
  /** Bytes of Redis's memory per entry. */
  REDIS("Redis", " B"),
  /** Percent of one core. */
  CPU("CPU", " %");

  final String label;
  private final String unit;

  Metric(String label, String unit) {
    this.label = label;
    this.unit = unit;
  }

  boolean isRate() {
    return unit.equals("/s");
  }

  String format(double value) {
    if (isRate() && value >= 1e3) {
      return (value >= 1e6 ? digits(value / 1e6) + " M" : digits(value / 1e3) + " k") + unit;
    }
    if (unit.equals(" µs") && value >= 1e3) {
      return digits(value / 1e3) + " ms";
    }
    return digits(value) + unit;
  }

  /** Three significant digits, and at most two decimals. */
  static String digits(double value) {
    return BigDecimal.valueOf(Math.round(value * 100), 2)
        .round(new MathContext(3))
        .stripTrailingZeros()
        .toPlainString();
  }
}
