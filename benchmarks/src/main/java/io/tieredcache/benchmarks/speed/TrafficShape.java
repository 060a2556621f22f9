package io.tieredcache.benchmarks.speed;

import com.google.common.base.Strings;
import java.util.List;

/**
 * The traffic of one of Twitter's cache clusters, from {@code stat/2020Mar.md} in the repository
 * {@code twitter/cache-trace} (Yang, Yue and Rashmi, OSDI 2020). Calls that neither put nor delete
 * read.
 */
record TrafficShape(
    int cluster, int keyBytes, int valueBytes, int putPercent, int deletePercent, double skew) {
  static final TrafficShape CLUSTER_34 = new TrafficShape(34, 33, 322, 6, 0, 1.14);

  /** The shapes that the cache is profiled on. */
  static final List<TrafficShape> TUNED =
      List.of(
          new TrafficShape(24, 32, 699, 1, 0, 1.37),
          CLUSTER_34,
          new TrafficShape(14, 96, 414, 13, 22, 1.30));

  /** Do not profile or tune on these: they show whether a gain carries over to other traffic. */
  static final List<TrafficShape> HELD_OUT =
      List.of(
          new TrafficShape(4, 67, 2_439, 7, 0, 1.10),
          new TrafficShape(19, 42, 101, 25, 0, 0.735),
          new TrafficShape(29, 36, 799, 13, 0, 1.23));

  /** Starts the row of this shape. */
  Row row(String titleSuffix) {
    return Row.of(Row.Kind.TRAFFIC, "cluster-" + cluster, title() + titleSuffix)
        .shows(Metric.THROUGHPUT, Metric.P99, Metric.REDIS_CPU);
  }

  String title() {
    return "Cluster " + cluster;
  }

  String key(int id) {
    return Strings.padStart(Integer.toString(id), keyBytes, 'k');
  }
}
