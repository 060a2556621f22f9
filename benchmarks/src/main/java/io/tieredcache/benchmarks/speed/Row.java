package io.tieredcache.benchmarks.speed;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.benchmarks.peers.Product;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One kind of work, the contenders that do it, and the figures that its table shows. */
public final class Row {
  static final String OURS = Product.OURS.label();

  final String name;
  final String title;
  final Kind kind;
  final @Nullable Cell cell;
  final Map<String, Workload> workloads = new LinkedHashMap<>();
  final List<String> peers = new ArrayList<>();

  /** The chart draws the first of these. */
  List<Metric> metrics = List.of(Metric.THROUGHPUT);

  /** The heading of the row's table, unless that is the suite's title. */
  @Nullable String heading;

  /** One contender's run of a row. */
  @FunctionalInterface
  public interface Workload {
    /** Sets up, measures, and throws if what it measured was not what the row says. */
    Measurement run(Trial trial) throws Exception;
  }

  /** What decides how long a row warms up and is measured. */
  enum Kind {
    /** One call, over and over. */
    CALL,
    /** A mix of calls on several nodes. */
    TRAFFIC,
    /** Traffic that is measured without a warm-up. Only a suite's first row can be of this kind. */
    COLD_START,
    /** A cell of the wide matrix. */
    MATRIX
  }

  /** A row's place in the matrix of a run. */
  record Cell(String line, String column) {}

  private Row(String name, String title, Kind kind, @Nullable Cell cell) {
    this.name = name;
    this.title = title;
    this.kind = kind;
    this.cell = cell;
  }

  /** Starts a row with a one-word name for filters, and a title for the table. */
  public static Row named(String name, String title) {
    return of(Kind.CALL, name, title);
  }

  static Row of(Kind kind, String name, String title) {
    return new Row(name, title, kind, null);
  }

  /** Starts a row that is shown in the matrix. */
  static Row inMatrix(String name, String line, String column) {
    return new Row(name, column + ": " + line, Kind.MATRIX, new Cell(line, column))
        .shows(Metric.L2_HITS, Metric.WRITES);
  }

  /** Rows of one group run the same code, so the first warms a JVM up for the others. */
  String warmUpGroup() {
    return kind == Kind.TRAFFIC ? kind.name() : cell == null ? name : cell.column();
  }

  /** Adds Tiered Cache. */
  @CanIgnoreReturnValue
  public Row ours(Workload workload) {
    return reference(OURS, workload);
  }

  /** Adds a rival under a one-word name. The row's ratio is to the best of these. */
  @CanIgnoreReturnValue
  public Row peer(String contender, Workload workload) {
    peers.add(contender);
    return reference(contender, workload);
  }

  /**
   * Adds a contender that is only shown beside the others, such as a cache without Redis. One named
   * {@code ours:other} runs in the JVM of {@code ours}.
   */
  @CanIgnoreReturnValue
  public Row reference(String contender, Workload workload) {
    workloads.put(contender, workload);
    return this;
  }

  /** Adds Tiered Cache and some two-tier peers. */
  @CanIgnoreReturnValue
  Row products(List<Product> rivals, Function<Product, Workload> workload) {
    ours(workload.apply(Product.OURS));
    rivals.forEach(product -> peer(product.label(), workload.apply(product)));
    return this;
  }

  @CanIgnoreReturnValue
  Row shows(Metric... shown) {
    metrics = List.of(shown);
    return this;
  }

  @CanIgnoreReturnValue
  Row under(String tableHeading) {
    heading = tableHeading;
    return this;
  }
}
