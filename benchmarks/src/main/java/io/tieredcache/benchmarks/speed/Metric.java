package io.tieredcache.benchmarks.speed;

import java.math.BigDecimal;
import java.math.MathContext;

/** What a figure counts. */
public enum Metric {
  /** Calls per second. */
  THROUGHPUT("calls", "/s"),
  /** Reads per second, in a row that also times writes. */
  L2_HITS("L2 hits", "/s"),
  /** Writes per second, in a row that also times reads. */
  WRITES("writes", "/s"),
  /** The mean time of a call, in microseconds. */
  MEAN("mean", " µs"),
  /** The median time of a call, in microseconds. */
  P50("p50", " µs"),
  /** The 99th percentile of the time of a call, in microseconds. */
  P99("p99", " µs"),
  /** Microseconds of Redis's processor time per call. */
  REDIS_CPU("Redis CPU a call", " µs"),
  /** Percent of reads that an L1 answers which is too small for the keys. */
  HIT_RATIO("hit ratio", " %"),
  /** Requests to Redis per call. */
  ROUND_TRIPS("round trips a call", ""),
  /** Bytes allocated per call. */
  ALLOCATED("allocated", " B"),
  /** Bytes of heap per entry. */
  HEAP("heap", " B"),
  /** Bytes of Redis's memory per entry. */
  REDIS("Redis", " B"),
  /** Percent of one core. */
  CPU("CPU", " %"),
  /** Percent of one core that Redis uses. */
  REDIS_LOAD("Redis CPU", " %"),
  /** The same, at a tenth of the rate of changes. */
  REDIS_LOAD_AT_A_TENTH("the same at a tenth of the changes", " %"),
  /** Percent of one core that the Kafka broker uses. */
  BROKER_LOAD("broker CPU", " %"),
  /** The same, at a tenth of the rate of changes. */
  BROKER_LOAD_AT_A_TENTH("the same at a tenth of the changes", " %"),
  /** Requests per second that one node sends to Kafka. */
  KAFKA_REQUESTS("Kafka requests a node", "/s"),
  /** The same, at a tenth of the rate of changes. */
  KAFKA_REQUESTS_AT_A_TENTH("the same at a tenth of the changes", "/s");

  final String label;
  private final String unit;

  Metric(String label, String unit) {
    this.label = label;
    this.unit = unit;
  }

  boolean isRate() {
    return unit.equals("/s");
  }

  /** A ratio to a figure that is all but zero would say nothing. */
  boolean isComparable() {
    return this != ALLOCATED;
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
