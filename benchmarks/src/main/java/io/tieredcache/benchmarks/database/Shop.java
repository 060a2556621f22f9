package io.tieredcache.benchmarks.database;

import com.google.common.base.Splitter;
import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.testkit.ChildJvm;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** The nodes and the writers of a run, each of which can be killed and replaced. */
final class Shop implements AutoCloseable {
  private static final int NODES = 2;
  private static final int WRITERS = 2;
  private static final int HOT_ROWS_PER_TRANSACTION = 100;
  private static final Duration PATIENCE = Duration.ofSeconds(90);

  /** What the nodes found, when each had read all keys. */
  record Findings(long cached, long stale) {}

  private final List<ChildJvm> nodes = new ArrayList<>();
  private final List<Process> writers = new ArrayList<>();
  private final Postgres database;
  private final String[] nodeArguments;
  private final double writerRate;

  Shop(Postgres database, String redis, String brokers, boolean follows, int rowsPerSecond) {
    this.database = database;
    nodeArguments = new String[] {redis, brokers, database.url(), String.valueOf(follows)};
    writerRate = (double) rowsPerSecond / HOT_ROWS_PER_TRANSACTION / WRITERS;
  }

  static void await(String what, BooleanSupplier condition) {
    Stopwatch watch = Stopwatch.createStarted();
    while (!condition.getAsBoolean()) {
      if (watch.elapsed().compareTo(PATIENCE) > 0) {
        throw new IllegalStateException("Waited in vain for " + what);
      }
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(100));
    }
  }

  void startNodes() {
    while (nodes.size() < NODES) {
      nodes.add(ChildJvm.start(ShopNode.class, nodeArguments));
    }
  }

  void awaitHealthyNodes() {
    nodes.forEach(node -> await("a healthy node", () -> node.ask("healthy").equals("true")));
  }

  void fillCaches() {
    nodes.forEach(node -> node.ask("warm"));
  }

  void startWriters() throws IOException {
    while (writers.size() < WRITERS) {
      writers.add(database.startWriter(Postgres.script("writer.sql"), writerRate));
    }
  }

  /** Kills a writer, often in the middle of a transaction, and starts another. */
  void killWriter(int random) throws IOException {
    writers.remove(Math.floorMod(random, WRITERS)).destroyForcibly();
    startWriters();
  }

  void stopWriters() {
    writers.forEach(writer -> writer.destroyForcibly().onExit().join());
  }

  /**
   * Kills a node that is acting on row changes, and starts another. Tells whether there was one.
   */
  boolean killWorkingNode() {
    List<String> before = nodes.stream().map(node -> node.ask("rows")).toList();
    Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(300));
    for (int i = 0; i < NODES; i++) {
      if (!nodes.get(i).ask("rows").equals(before.get(i))) {
        nodes.remove(i).close();
        startNodes();
        return true;
      }
    }
    return false;
  }

  /** Waits until the site has acted on all that Kafka holds now. */
  void awaitCaughtUp() {
    long now = System.currentTimeMillis();
    nodes.forEach(
        node -> await("the nodes to catch up", () -> Long.parseLong(node.ask("current")) > now));
  }

  /** A node's loads would fill the cache for the next, so only the first one's count is taken. */
  Findings check() {
    List<List<String>> answers =
        nodes.stream().map(node -> Splitter.on(' ').splitToList(node.ask("check"))).toList();
    return new Findings(
        Long.parseLong(answers.get(0).get(0)),
        answers.stream().mapToLong(answer -> Long.parseLong(answer.get(1))).sum());
  }

  @Override
  public void close() {
    stopWriters();
    nodes.forEach(ChildJvm::close);
  }
}
