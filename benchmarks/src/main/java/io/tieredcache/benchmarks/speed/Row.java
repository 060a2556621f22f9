package io.tieredcache.benchmarks.speed;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.benchmarks.peers.Product;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One kind of work, the contenders that do it, and what Tiered Cache is to reach. */
public final class Row {
  static final String OURS = Product.OURS.label();

  final String name;
  final String title;
  final @Nullable Cell cell;
  final Map<String, Workload> workloads = new LinkedHashMap<>();
  final List<String> peers = new ArrayList<>();
  final List<Target> targets = new ArrayList<>();

  /** One contender's run of a row. */
  @FunctionalInterface
  public interface Workload {
    /** Sets up, measures, and throws if what it measured was not what the row says. */
    Measurement run(Trial trial) throws Exception;
  }

  /** A row's place in the matrix of a run. */
  record Cell(String line, String column) {}

  private Row(String name, String title, @Nullable Cell cell) {
    this.name = name;
    this.title = title;
    this.cell = cell;
  }

  /** Starts a row with a one-word name for filters, and a title for the table. */
  public static Row named(String name, String title) {
    return new Row(name, title, null);
  }

  /** Starts a row that is shown in the matrix. */
  static Row inMatrix(String name, String line, String column) {
    return new Row(name, column + ": " + line, new Cell(line, column));
  }

  /** Rows of one kind run the same code, so the first warms a JVM up for the others. */
  String kind() {
    return cell == null ? name : cell.column();
  }

  /** Adds Tiered Cache. */
  @CanIgnoreReturnValue
  public Row ours(Workload workload) {
    return reference(OURS, workload);
  }

  /** Adds a rival under a one-word name. Targets compare with the best of these by default. */
  @CanIgnoreReturnValue
  public Row peer(String contender, Workload workload) {
    peers.add(contender);
    return reference(contender, workload);
  }

  /**
   * Adds a contender that is shown beside the others, and counts only in targets that name it. One
   * named {@code ours:other} runs in the JVM of {@code ours}.
   */
  @CanIgnoreReturnValue
  public Row reference(String contender, Workload workload) {
    workloads.put(contender, workload);
    return this;
  }

  /** Adds a target. */
  @CanIgnoreReturnValue
  public Row target(Target target) {
    targets.add(target);
    return this;
  }

  /** Adds Tiered Cache and all two-tier peers. */
  @CanIgnoreReturnValue
  Row everyProduct(Function<Product, Workload> workload) {
    return products(Product.PEERS, workload);
  }

  /** Adds Tiered Cache and some two-tier peers. */
  @CanIgnoreReturnValue
  Row products(List<Product> rivals, Function<Product, Workload> workload) {
    ours(workload.apply(Product.OURS));
    rivals.forEach(product -> peer(product.label(), workload.apply(product)));
    return this;
  }
}
