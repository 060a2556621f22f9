package io.tieredcache.benchmarks.speed;

import com.google.common.base.Throwables;
import io.tieredcache.benchmarks.peers.Servers;
import io.tieredcache.testkit.ChildJvm;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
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
          "-Dorg.slf4j.simpleLogger.log.org.apache.kafka=error");
  private static final String MEASURED = "measured ";
  private static final String FAILED = "failed ";
  private static final Duration PATIENCE = Duration.ofMinutes(15);

  private final ChildJvm jvm;

  /** What all contenders of a run have in common. */
  record Conditions(
      Servers servers, String distantRedis, Pace pace, double stretch, List<String> jvmFlags) {}

  ContenderJvm(Suite suite, String contender, Conditions conditions) {
    List<String> options = new ArrayList<>(OPTIONS);
    CompilerHints.addCompilerHints(options);
    conditions
        .jvmFlags()
        .forEach(flag -> options.add(flag.replace("{}", suite.name() + "-" + contender)));
    jvm =
        ChildJvm.start(
            options,
            ContenderJvm.class,
            suite.name(),
            contender,
            conditions.servers().redis(),
            conditions.servers().kafka(),
            conditions.distantRedis(),
            conditions.pace().name(),
            Double.toString(conditions.stretch()));
  }

  /**
   * Runs a row.
   *
   * @throws IllegalStateException if the row or the JVM failed
   */
  Measurement run(Row row) {
    jvm.send(row.name);
    while (true) {
      String line = jvm.receive(PATIENCE);
      if (line.startsWith(MEASURED)) {
        return Measurement.decode(line.substring(MEASURED.length()));
      } else if (line.startsWith(FAILED)) {
        throw new IllegalStateException(line.substring(FAILED.length()) + "\n" + jvm.errors());
      }
      System.out.println(line);
    }
  }

  /** Lets the JVM end by itself, so that a profiler can write its file. */
  @Override
  public void close() {
    try (jvm) {
      jvm.awaitExit();
    }
  }

  /** Runs the rows named on standard input, one a line. */
  public static void main(String[] args) throws IOException {
    Suite suite =
        Suites.all().stream().filter(each -> each.name().equals(args[0])).findFirst().orElseThrow();
    Servers servers = new Servers(args[2], args[3]);
    Pace.Schedule schedule = Pace.valueOf(args[5]).stretched(Double.parseDouble(args[6]));
    BufferedReader names =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String name = names.readLine(); name != null; name = names.readLine()) {
      String answer;
      try (Trial trial = new Trial(servers, args[4], schedule)) {
        answer = MEASURED + workload(suite, name, args[1]).run(trial).encode();
      } catch (Exception e) {
        System.err.print(Throwables.getStackTraceAsString(Throwables.getRootCause(e)));
        answer = FAILED + Throwables.getRootCause(e).toString().replace('\n', ' ');
      }
      System.gc();
      System.out.println(answer);
    }
    System.exit(0); // Some peers leave threads behind.
  }

  private static Row.Workload workload(Suite suite, String name, String contender) {
    Row row =
        suite.rows().stream().filter(each -> each.name.equals(name)).findFirst().orElseThrow();
    return Objects.requireNonNull(row.workloads.get(contender));
  }
}
