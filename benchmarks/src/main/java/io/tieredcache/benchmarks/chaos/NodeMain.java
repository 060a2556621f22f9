package io.tieredcache.benchmarks.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import io.tieredcache.benchmarks.chaos.Plan.Purpose;
import io.tieredcache.benchmarks.peers.Product;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** A node's process. It runs the workload, and answers each line of its input with one line. */
final class NodeMain {
  static final String DONE = "done";

  private static final Duration SHORT_PATIENCE = Duration.ofSeconds(5);
  private static final Duration PATIENCE = Duration.ofSeconds(35);

  /** How long the calls go on once the node is healthy. No fault excuses anything then. */
  private static final Duration CALM = Duration.ofSeconds(3);

  @Option(names = "--directory")
  private Path directory = Path.of("");

  @Option(names = "--product")
  private Product product = Product.OURS;

  @Option(names = "--topology")
  private Topology topology = Topology.SINGLE;

  @Option(names = "--purpose")
  private Purpose purpose = Purpose.CHECK;

  @Option(names = "--redis")
  private List<Integer> redis = new ArrayList<>();

  @Option(names = "--link")
  private Map<Integer, Integer> links = new HashMap<>();

  @Option(names = "--kafka")
  private String kafka = "";

  @Option(names = "--node")
  private int node;

  @Option(names = "--seed")
  private long seed;

  @Option(names = "--rate")
  private int rate;

  private NodeMain() {}

  public static void main(String[] args) throws IOException {
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, failure) -> {
          failure.printStackTrace();
          Runtime.getRuntime().halt(1);
        });
    CommandLine.populateCommand(new NodeMain(), args).serve();
    Runtime.getRuntime().halt(0);
  }

  private void serve() throws IOException {
    History history = new History(directory);
    Origin origin = new Origin(directory);
    SkewedClock clock = new SkewedClock();
    Subject cache = open(origin, history, clock);
    Workload workload = new Workload(new Recorder(cache, history, node), origin, rate, seed);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    try (StallWatch unused = new StallWatch(history, node, cache::observe)) {
      for (String line = input.readLine(); line != null; line = input.readLine()) {
        List<String> words = Splitter.on(' ').splitToList(line);
        String reply = DONE;
        switch (words.get(0)) {
          case "start" -> workload.start();
          case "skew" ->
              clock.skew(
                  Double.parseDouble(words.get(1)),
                  Long.parseLong(words.get(2)),
                  Long.parseLong(words.get(3)));
          case "hang" -> workload.hangInCommits();
          case "read-strictly" -> workload.readPopularRowsStrictly();
          case "measure" -> reply = measure();
          case "stop" -> recover(cache, workload, history);
          case "audit" -> workload.peekAtEveryKey();
          default -> throw new IllegalArgumentException("Unknown command: " + line);
        }
        System.out.println(reply);
      }
    }
  }

  private Subject open(Origin origin, History history, SkewedClock clock) {
    Addresses addresses = new Addresses(topology, redis, links, kafka);
    if (product != Product.OURS) {
      return new PeerSubject(product, addresses, new Loaders(origin, history, node));
    }
    TieredSubject ours = new TieredSubject(addresses, origin, history, node, clock);
    return purpose == Purpose.COMPARE ? ours : ours.withEveryCache();
  }

  private static String measure() {
    ManagementFactory.getMemoryMXBean().gc();
    // As of the collection: the workload has allocated more since.
    long heap =
        ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getType() == MemoryType.HEAP)
            .mapToLong(pool -> pool.getCollectionUsage().getUsed())
            .sum();
    return heap + " " + ManagementFactory.getThreadMXBean().getThreadCount();
  }

  private static boolean awaitHealth(Subject cache, History history, Duration patience) {
    long start = history.now();
    while (!cache.isHealthy()) {
      if (history.now() - start > patience.toNanos()) {
        return false;
      }
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(50));
    }
    return true;
  }

  private void recover(Subject cache, Workload workload, History history) {
    long start = history.now();
    boolean healthy = awaitHealth(cache, history, SHORT_PATIENCE);
    if (!healthy) {
      // A refresh that has failed is reported for a minute, unless somebody reads its key again.
      workload.readEveryKey();
      healthy = awaitHealth(cache, history, PATIENCE);
    }
    Uninterruptibles.sleepUninterruptibly(CALM);
    boolean stopped = workload.stop(PATIENCE);
    history.note(Kind.RECOVERY, healthy && stopped ? Outcome.OK : Outcome.BROKEN, node, start);
  }
}
