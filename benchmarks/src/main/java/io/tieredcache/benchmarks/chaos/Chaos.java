package io.tieredcache.benchmarks.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Lists;
import io.tieredcache.benchmarks.chaos.Plan.Purpose;
import io.tieredcache.benchmarks.peers.Product;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.Spec;

/** The command {@code ./dev chaos}. */
@Command(
    name = "./dev chaos",
    description = "Runs three nodes under faults, and checks their history against the promises.")
public final class Chaos implements Callable<Integer> {
  private static final int DEFAULT_RATE = 15_000;

  @Option(
      names = "--topology",
      split = ",",
      scope = ScopeType.INHERIT,
      description =
          "${COMPLETION-CANDIDATES}. Default: each in turn, and then one-address without Kafka; for soak, single.")
  private @Nullable List<Topology> topologies;

  @Option(
      names = "--no-kafka",
      scope = ScopeType.INHERIT,
      description = "Runs without Kafka, which two-sites cannot.")
  private boolean noKafka;

  @Option(
      names = "--seconds",
      scope = ScopeType.INHERIT,
      description = "The length of each run. Default: 45; for soak, 900; for peers, 30.")
  private @Nullable Integer seconds;

  @Option(names = "--seed", scope = ScopeType.INHERIT, description = "Default: a random one.")
  private long seed = ThreadLocalRandom.current().nextInt(1_000_000);

  @Option(
      names = "--rate",
      scope = ScopeType.INHERIT,
      description = "The most operations a second, over all nodes. Default: ${DEFAULT-VALUE}.")
  private int rate = DEFAULT_RATE;

  @SuppressWarnings("UnusedVariable") // Read by picocli.
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Shows this text.")
  private boolean help;

  @SuppressWarnings("NullAway.Init") // Set by picocli.
  @Spec
  private CommandSpec spec;

  private Chaos() {}

  /**
   * Exits with 1 if a promise was broken or too little was judged, and with 2 if the arguments are
   * wrong.
   */
  public static void main(String[] args) {
    System.exit(execute(new PrintWriter(System.out, true, UTF_8), args));
  }

  static int execute(PrintWriter out, String... args) {
    return new CommandLine(new Chaos())
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setOut(out)
        .execute(args);
  }

  @Override
  public Integer call() throws IOException {
    List<Plan> plans = plans(List.of(Topology.values()), Purpose.CHECK, 45);
    if (topologies == null && !noKafka) {
      plans.add(plan(Product.OURS, Topology.ONE_ADDRESS, false, Purpose.CHECK, 45));
    }
    return runEach(plans);
  }

  @Command(description = "A long run that also fails if heap, threads or Redis's bookkeeping grow.")
  int soak() throws IOException {
    return runEach(plans(List.of(Topology.SINGLE), Purpose.SOAK, 900));
  }

  @Command(description = "Counts the stale keys of other caches, while links to Redis are cut.")
  int peers() throws IOException {
    require(topologies == null && !noKafka, "peers takes neither --topology nor --no-kafka");
    Plan first = plan(Product.OURS, Topology.SINGLE, true, Purpose.COMPARE, 30);
    out()
        .printf(
            "Seed %d, %d s each, %d keys%n",
            seed, first.duration().toSeconds(), KeyRange.ROWS.size);
    out()
        .printf(
            "%-22s%12s%6s%12s%16s%n", "", "operations", "cuts", "stale keys", "worst staleness");
    boolean passed = true;
    for (Product product : Lists.asList(Product.OURS, Product.PEERS.toArray(Product[]::new))) {
      boolean withKafka = product == Product.OURS; // The peers have no use for it.
      Run run = Run.perform(plan(product, Topology.SINGLE, withKafka, Purpose.COMPARE, 30));
      out()
          .printf(
              Locale.ROOT,
              "%-22s%,12d%6d%,12d%,13d ms%n",
              product.label(),
              run.calls(),
              run.faults().size(),
              run.findings().staleKeys.cardinality(),
              run.findings().worstStaleness / Entry.MILLISECOND);
      boolean acceptable = product != Product.OURS || run.passed();
      conclude(run, acceptable);
      passed &= acceptable;
    }
    return passed ? 0 : 1;
  }

  @Command(description = "Checks again the history that a failed run kept.")
  int check(@Parameters(paramLabel = "DIRECTORY") Path directory) {
    require(Files.exists(directory.resolve("history")), "There is no history in " + directory);
    Findings findings = Checker.check(new History(directory));
    findings.print(out());
    return findings.violations() == 0 && findings.shortfalls().isEmpty() ? 0 : 1;
  }

  private List<Plan> plans(List<Topology> byDefault, Purpose purpose, int defaultSeconds) {
    List<Plan> plans = new ArrayList<>();
    for (Topology topology : topologies == null ? byDefault : topologies) {
      if (noKafka && topology == Topology.TWO_SITES) {
        require(topologies == null, "two-sites needs Kafka");
      } else {
        plans.add(plan(Product.OURS, topology, !noKafka, purpose, defaultSeconds));
      }
    }
    return plans;
  }

  private int runEach(List<Plan> plans) throws IOException {
    long calls = 0;
    int faults = 0;
    int violations = 0;
    boolean passed = true;
    for (Plan plan : plans) {
      out().printf("%n== %s, seed %d, %d s%n", plan.title(), seed, plan.duration().toSeconds());
      Run run = Run.perform(plan);
      run.print(out());
      conclude(run, run.passed());
      calls += run.calls();
      faults += run.faults().size();
      violations += run.findings().violations();
      passed &= run.passed();
    }
    out()
        .printf(
            Locale.ROOT,
            "%n%s: seed %d, %,d operations, %d faults, %,d violations%n",
            passed ? "PASSED" : "FAILED",
            seed,
            calls,
            faults,
            violations);
    return passed ? 0 : 1;
  }

  private void conclude(Run run, boolean passed) throws IOException {
    if (passed) {
      run.deleteFiles();
    } else {
      out().println("The history and the logs are in " + run.directory());
    }
  }

  private Plan plan(
      Product product, Topology topology, boolean withKafka, Purpose purpose, int defaultSeconds) {
    int length = seconds == null ? defaultSeconds : seconds;
    require(length >= 10, "--seconds must be at least 10, but is " + length);
    require(rate >= 300, "--rate must be at least 300, but is " + rate);
    return new Plan(product, topology, withKafka, purpose, seed, Duration.ofSeconds(length), rate);
  }

  private void require(boolean condition, String problem) {
    if (!condition) {
      throw new ParameterException(spec.commandLine(), problem);
    }
  }

  private PrintWriter out() {
    return spec.commandLine().getOut();
  }
}
