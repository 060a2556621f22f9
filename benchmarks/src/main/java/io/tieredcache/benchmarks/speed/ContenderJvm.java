package io.tieredcache.benchmarks.speed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.base.Throwables;
import com.google.common.collect.Maps;
import io.tieredcache.benchmarks.peers.Servers;
import io.tieredcache.testkit.ChildJvm;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.openjdk.jmh.runner.CompilerHints;

/**
 * The JVM in which one contender runs its rows of one suite, so that its JIT profile is its own.
 */
public final class ContenderJvm implements AutoCloseable {
  private static final List<String> OPTIONS =
      List.of(
          "-Xms2g",
          "-Xmx2g",
          "-XX:+UseG1GC",
          "-XX:+AlwaysPreTouch",
          "-XX:+ExitOnOutOfMemoryError",
          "-Dorg.slf4j.simpleLogger.log.org.apache.kafka=error");
  private static final String MEASURED = "measured ";
  private static final String FAILED = "failed ";
  private static final Duration PATIENCE = Duration.ofMinutes(15);

  private final Supplier<ChildJvm> launcher;
  private ChildJvm jvm;

  /** What all contenders of a run have in common. */
  record Conditions(
      Servers servers, long brokerPid, Pace pace, double stretch, List<String> jvmFlags) {}

  ContenderJvm(Suite suite, String owner, Conditions conditions) {
    List<String> options = new ArrayList<>(OPTIONS);
    CompilerHints.addCompilerHints(options);
    conditions
        .jvmFlags()
        .forEach(flag -> options.add(flag.replace("{}", suite.name() + "-" + owner)));
    launcher =
        () ->
            ChildJvm.start(
                options,
                ContenderJvm.class,
                suite.name(),
                conditions.servers().redis(),
                conditions.servers().kafka(),
                conditions.pace().name(),
                Double.toString(conditions.stretch()),
                Long.toString(conditions.brokerPid()));
    jvm = launcher.get();
  }

  /** Returns the contender in whose JVM this one runs: its name up to any colon. */
  static String ownerOf(String contender) {
    return contender.replaceFirst(":.*", "");
  }

  /**
   * Runs a row. If the JVM dies or hangs, a new one takes the later rows.
   *
   * @throws IllegalStateException if the row or the JVM failed
   */
  Measurement run(Row row, String contender) {
    String answer;
    try {
      answer = ask(row.name + " " + contender);
    } catch (IllegalStateException lost) {
      jvm.close();
      jvm = launcher.get();
      throw lost;
    }
    if (answer.startsWith(FAILED)) {
      throw new IllegalStateException(answer.substring(FAILED.length()) + "\n" + jvm.errors());
    }
    return Measurement.decode(answer.substring(MEASURED.length()));
  }

  private String ask(String request) {
    jvm.send(request);
    String line = jvm.receive(PATIENCE);
    while (!line.startsWith(MEASURED) && !line.startsWith(FAILED)) {
      System.out.println(line);
      line = jvm.receive(PATIENCE);
    }
    return line;
  }

  /** Lets the JVM end by itself, so that a profiler can write its file. */
  @Override
  public void close() {
    try {
      jvm.awaitExit();
    } catch (IllegalStateException | UncheckedIOException e) {
      System.err.println("A contender's JVM did not end in order: " + e.getMessage());
    } finally {
      jvm.close();
    }
  }

  /** Answers each line of standard input, which names a row and a contender. */
  public static void main(String[] args) throws IOException {
    Map<String, Row> rows = Maps.uniqueIndex(Suites.named(args[0]).rows(), row -> row.name);
    Servers servers = new Servers(args[1], args[2]);
    Pace pace = Pace.valueOf(args[3]);
    double stretch = Double.parseDouble(args[4]);
    ProcessHandle broker = ProcessHandle.of(Long.parseLong(args[5])).orElseThrow();
    Set<String> warmGroups = new HashSet<>();
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      List<String> words = Splitter.on(' ').splitToList(line);
      Row row = requireNonNull(rows.get(words.get(0)));
      boolean warm = !warmGroups.add(row.warmUpGroup());
      Pace.Schedule schedule = pace.schedule(row.kind, warm).stretched(stretch);
      String answer;
      try (Trial trial = Trial.start(servers, broker, schedule)) {
        answer = MEASURED + requireNonNull(row.workloads.get(words.get(1))).run(trial).encode();
      } catch (Exception | LinkageError e) {
        System.err.print(Throwables.getStackTraceAsString(Throwables.getRootCause(e)));
        answer = FAILED + Throwables.getRootCause(e).toString().replace('\n', ' ');
      }
      System.gc();
      System.out.println(answer);
    }
    System.exit(0); // Some peers leave threads behind.
  }
}
