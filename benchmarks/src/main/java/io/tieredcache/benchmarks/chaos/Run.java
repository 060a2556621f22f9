package io.tieredcache.benchmarks.chaos;

import com.google.common.collect.Multiset;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.testkit.KafkaServer;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;

/**
 * One finished run.
 *
 * @param directory holds the history, the list of faults and the nodes' logs
 */
record Run(
    Plan plan, Path directory, int calls, Multiset<String> faults, Findings findings, Soak soak) {

  /** Long enough for P3 to be due on the last change. */
  private static final Duration SETTLING = Duration.ofMillis(2_200);

  /** Starts everything, runs the workload under faults, reads every key once more, and checks. */
  static Run perform(Plan plan) throws IOException {
    Path directory = Files.createTempDirectory("tiered-cache-chaos-");
    History history = new History(directory);
    Origin origin = new Origin(directory);
    Soak soak = new Soak();
    Multiset<String> injected;
    try (PrintWriter journal =
            new PrintWriter(Files.newBufferedWriter(directory.resolve("faults.log")), true);
        KafkaServer kafka = KafkaServer.start(Fleet.SLOTS - 1);
        Deployment redis = plan.topology().start();
        // The links run in this process, so its stalls cut nodes off.
        StallWatch unused = new StallWatch(history, Entry.ALL, tick -> {});
        Fleet fleet = new Fleet(plan, directory, redis, kafka)) {
      fleet.tellAll("start");
      Faults faults = new Faults(plan, redis, kafka, fleet, origin);
      Runnable onBeat =
          plan.purpose() == Plan.Purpose.SOAK ? () -> soak.sample(fleet, redis) : () -> {};
      injected = new Schedule(faults, plan.seed(), history, journal).run(plan.duration(), onBeat);
      fleet.tellAll("stop");
      Uninterruptibles.sleepUninterruptibly(SETTLING);
      fleet.tellAll("audit");
    }
    return new Run(plan, directory, history.calls(), injected, Checker.check(history), soak);
  }

  boolean passed() {
    return findings.violations() == 0 && soak.isFlat();
  }

  void print(PrintWriter out) {
    out.printf(Locale.ROOT, "%,d operations, %d faults%n", calls, faults.size());
    faults.forEachEntry((name, count) -> out.printf("  %3d x %s%n", count, name));
    findings.print(out);
    soak.print(out);
  }

  void deleteFiles() throws IOException {
    MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
  }
}
