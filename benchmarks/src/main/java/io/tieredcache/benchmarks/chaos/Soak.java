package io.tieredcache.benchmarks.chaos;

import com.google.common.base.Splitter;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.math.Quantiles;
import io.tieredcache.testkit.RedisServer;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Samples what must not grow. The first quarter of a run is its warm-up. A gauge is flat if its
 * last quarter is not much above the second.
 */
final class Soak {
  /** The nodes in slots below this are never killed. */
  static final int LONG_LIVED = 2;

  private static final double TOLERANCE = 1.1;

  /** A shard's log is capped at 4 MiB, where each entry counts for at least 64 bytes. */
  private static final int MAX_SHARD_FIELDS = 65_536;

  /**
   * Something to sample.
   *
   * @param noise the growth that means nothing
   * @param ceiling for what refills after each flush of Redis, a bound that stands in for the trend
   */
  record Gauge(String name, long noise, long ceiling) {
    static Gauge level(String name, long noise) {
      return new Gauge(name, noise, 0);
    }

    static Gauge bounded(String name, long ceiling) {
      return new Gauge(name, 0, ceiling);
    }
  }

  private final ListMultimap<Gauge, Long> samples = ArrayListMultimap.create();

  void sample(Fleet fleet, Deployment redis) {
    for (int slot = 0; slot < LONG_LIVED; slot++) {
      List<String> reply = Splitter.on(' ').splitToList(fleet.node(slot).ask("measure"));
      add(
          Gauge.level("node " + slot + ", heap after GC in KiB", 1_024),
          Long.parseLong(reply.get(0)) / 1_024);
      add(Gauge.level("node " + slot + ", threads", 4), Long.parseLong(reply.get(1)));
    }
    try {
      sample(redis.primaries());
    } catch (UncheckedIOException | RedisServer.ErrorReply expected) {
      // A fault has Redis down. There are other samples.
    }
  }

  private void sample(List<RedisServer> primaries) {
    long records = 0;
    long fields = 0;
    for (RedisServer primary : primaries) {
      List<?> shards = (List<?>) reply(primary, "KEYS", "tc:{*}");
      records += (Long) reply(primary, "DBSIZE") - shards.size();
      for (Object shard : shards) {
        fields = Math.max(fields, (Long) reply(primary, "HLEN", (String) shard));
      }
    }
    add(Gauge.bounded("Redis, keys besides the shards", KeyRange.KEYS), records);
    add(Gauge.bounded("Redis, fields of the largest shard", MAX_SHARD_FIELDS), fields);
  }

  private static Object reply(RedisServer server, String... command) {
    return Objects.requireNonNull(server.command(command));
  }

  void add(Gauge gauge, long value) {
    samples.put(gauge, value);
  }

  boolean isFlat() {
    return samples.keySet().stream().allMatch(this::isFlat);
  }

  private boolean isFlat(Gauge gauge) {
    return gauge.ceiling() > 0
        ? Collections.max(samples.get(gauge)) <= gauge.ceiling()
        : median(gauge, 3) <= median(gauge, 1) * TOLERANCE + gauge.noise();
  }

  private double median(Gauge gauge, int quarter) {
    List<Long> all = samples.get(gauge);
    int from = all.size() * quarter / 4;
    int to = Math.max(from + 1, all.size() * (quarter + 1) / 4);
    return Quantiles.median().compute(all.subList(from, to));
  }

  void print(PrintWriter out) {
    if (samples.isEmpty()) {
      return;
    }
    out.printf("%-36s%40s%10s%n", "", "median of each quarter", "most");
    List<Gauge> gauges = Lists.newArrayList(samples.keySet());
    gauges.sort(Comparator.comparing(Gauge::name));
    for (Gauge gauge : gauges) {
      String medians =
          IntStream.range(0, 4)
              .mapToObj(quarter -> String.format(Locale.ROOT, "%,10.0f", median(gauge, quarter)))
              .collect(Collectors.joining());
      out.printf(
          Locale.ROOT,
          "%-36s%s%,10d  %s%n",
          gauge.name(),
          medians,
          Collections.max(samples.get(gauge)),
          isFlat(gauge) ? "flat" : "GROWS");
    }
  }
}
