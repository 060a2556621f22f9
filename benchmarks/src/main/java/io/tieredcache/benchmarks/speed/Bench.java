package io.tieredcache.benchmarks.speed;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import com.google.common.base.Stopwatch;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import io.tieredcache.benchmarks.peers.Servers;
import io.tieredcache.benchmarks.speed.ContenderJvm.Conditions;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs the comparison, and writes its table and chart. */
@Command(
    name = "./dev bench",
    sortOptions = false,
    description = "Times Tiered Cache beside its peers, on real Redis and Kafka.")
public final class Bench implements Callable<Integer> {
  private static final Path OUTPUT = Path.of("benchmarks", "target");

  @Parameters(
      paramLabel = "WORD",
      description = {
        "quick: shorter rounds. smoke: only shows that the rows run.",
        "wide: Hibernate, and each interface with other keys, values and sizes.",
        "guards: origin queries.",
        "Any other word is a pattern that picks rows by id, such as 'core/cluster-24' or 'put|l2-hit'."
      })
  List<String> words = new ArrayList<>();

  @Option(
      names = {"-c", "--contenders"},
      split = ",",
      paramLabel = "NAME",
      description = "Only contenders whose names start so, such as 'ours,jetcache'.")
  List<String> contenders = new ArrayList<>();

  @Option(
      names = "--jvm",
      paramLabel = "FLAG",
      description = "A flag for the contenders' JVMs; {} stands for suite and contender.")
  List<String> jvmFlags = new ArrayList<>();

  @Option(
      names = "--stretch",
      paramLabel = "N",
      description = "Warm up and measure N times as long.")
  double stretch = 1;

  @Option(names = "--list", description = "List the rows and their contenders.")
  boolean list;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this text.")
  boolean help;

  private final Stopwatch elapsed = Stopwatch.createStarted();
  private int trialsDone;
  private long trials;

  private record Turn(String contender, Outcome outcome) {}

  private Bench() {}

  /** Exits with 1 if a row failed to run. */
  public static void main(String[] args) throws Exception {
    System.exit(new CommandLine(new Bench()).execute(args));
  }

  @Override
  public Integer call() throws IOException {
    boolean wide = words.remove("wide");
    Pace usual = words.remove("quick") ? Pace.QUICK : Pace.FULL;
    Pace pace = words.remove("smoke") ? Pace.SMOKE : usual;
    List<Outcome> outcomes =
        pickRows(wide ? Suites.WIDE : words.isEmpty() ? Suites.STANDARD : Suites.ALL);
    trials = outcomes.stream().mapToLong(outcome -> pickContenders(outcome).size()).sum();
    if (trials == 0 || !(stretch > 0)) {
      System.err.println(
          trials == 0 ? "No row and contender match; see --list." : "--stretch must be positive.");
      return CommandLine.ExitCode.USAGE;
    }
    if (list) {
      outcomes.forEach(
          each ->
              System.out.printf("%-28s %s %s%n", each.id(), each.row.title, pickContenders(each)));
      return 0;
    }

    System.out.println("Starting Redis and Kafka...");
    try (RedisServer redis = RedisServer.start();
        KafkaServer kafka = KafkaServer.start()) {
      Servers servers = new Servers(redis.uri(), kafka.bootstrapServers());
      BrokerWarmUp.run(kafka, pace.schedule(Row.Kind.CALL, false).leastWarmUp().multipliedBy(3));
      Conditions conditions = new Conditions(servers, kafka.pid(), pace, stretch, jvmFlags);
      outcomes.stream()
          .collect(groupingBy(outcome -> outcome.suite, LinkedHashMap::new, toList()))
          .forEach((suite, rows) -> runSuite(suite, rows, redis, conditions));
      write(wide ? "bench-wide" : "bench", outcomes, setting(redis, pace));
    }
    return outcomes.stream().allMatch(outcome -> outcome.failed.isEmpty()) ? 0 : 1;
  }

  private List<Outcome> pickRows(List<Suite> suites) {
    Pattern filter = Pattern.compile(String.join("|", words));
    return suites.stream()
        .flatMap(suite -> suite.rows().stream().map(row -> new Outcome(suite, row)))
        .filter(outcome -> filter.matcher(outcome.id()).find())
        .toList();
  }

  private List<String> pickContenders(Outcome outcome) {
    return outcome.row.workloads.keySet().stream()
        .filter(name -> contenders.isEmpty() || contenders.stream().anyMatch(name::startsWith))
        .toList();
  }

  private void runSuite(
      Suite suite, List<Outcome> outcomes, RedisServer redis, Conditions conditions) {
    ListMultimap<String, Turn> byJvm = MultimapBuilder.linkedHashKeys().arrayListValues().build();
    for (Outcome outcome : outcomes) {
      for (String contender : pickContenders(outcome)) {
        byJvm.put(ContenderJvm.ownerOf(contender), new Turn(contender, outcome));
      }
    }
    for (String owner : byJvm.keySet()) {
      redis.restart(); // Drops what the last JVM left, however large, at once.
      try (ContenderJvm jvm = new ContenderJvm(suite, owner, conditions)) {
        byJvm.get(owner).forEach(turn -> runRow(jvm, turn.contender(), turn.outcome()));
      }
    }
  }

  private void runRow(ContenderJvm jvm, String contender, Outcome outcome) {
    String result;
    try {
      Measurement measurement = jvm.run(outcome.row, contender);
      outcome.figures.put(contender, measurement);
      result = measurement.format(outcome.row.metrics);
    } catch (IllegalStateException e) {
      outcome.failed.add(contender);
      result = "FAILED: " + e.getMessage();
    }
    Duration time = elapsed.elapsed();
    System.out.printf(
        "[%3d/%d %2d:%02d] %-20s %-22s %s%n",
        ++trialsDone,
        trials,
        time.toMinutes(),
        time.toSecondsPart(),
        contender,
        outcome.id(),
        result);
  }

  private String setting(RedisServer redis, Pace pace) {
    return "%d cores (%s %s), Java %s, Redis %s on loopback; %s run%s."
        .formatted(
            Runtime.getRuntime().availableProcessors(),
            System.getProperty("os.name"),
            System.getProperty("os.arch"),
            System.getProperty("java.version"),
            redis.info("redis_version"),
            pace.name().toLowerCase(Locale.ROOT),
            stretch == 1 ? "" : ", stretched " + Metric.digits(stretch) + " times");
  }

  private static void write(String name, List<Outcome> outcomes, String setting)
      throws IOException {
    Path table = Files.createDirectories(OUTPUT).resolve(name + ".md");
    Path chart = OUTPUT.resolve(name + ".svg");
    String report = setting + "\n\n" + Tables.of(outcomes);
    Files.writeString(table, report);
    Files.writeString(chart, Chart.draw(outcomes, setting));
    System.out.printf("%n%s%nTables: %s%nChart: %s%n", report, table, chart);
  }
}
