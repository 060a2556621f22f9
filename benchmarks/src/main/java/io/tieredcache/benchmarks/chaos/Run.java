package io.tieredcache.benchmarks.chaos;

import com.google.common.collect.Multiset;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import io.tieredcache.benchmarks.chaos.Plan.Purpose;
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
    Plan plan,
    Path directory,
    int calls,
    Multiset<String> faults,
    int harmedMessages,
    Findings findings,
    Soak soak) {

  /** Long enough for P3 to be due on the last change. */
  private static final Duration SETTLING = Duration.ofMillis(2_200);

  private static final Duration EXTENSION = Duration.ofSeconds(12);
  private static final int EXTENSIONS = 3;

  /** Starts everything, runs the workload under faults, reads every key once more, and checks. */
  static Run perform(Plan plan) throws IOException {
    Path directory = Files.createTempDirectory("tiered-cache-chaos-");
    History history = new History(directory);
    Origin origin = new Origin(directory);
    Soak soak = new Soak();
    Multiset<String> injected;
    int harmedMessages;
    try (PrintWriter journal =
            new PrintWriter(Files.newBufferedWriter(directory.resolve("faults.log")), true);
        KafkaServer kafka = plan.withKafka() ? KafkaServer.start(Fleet.SLOTS - 1) : null;
        Deployment redis = plan.topology().start(history);
        // The links run in this process, so its stalls cut nodes off.
        StallWatch unused = new StallWatch(history, Entry.ALL, new BusyWatch(history));
        Fleet fleet = new Fleet(plan, directory, redis, kafka)) {
      if (kafka == null) {
        history.begin(Kind.KAFKA_SURELY_CUT, Entry.ALL);
      }
      fleet.tellAll("start");
      history.note(Kind.REDIS_GONE, Outcome.OK, Entry.ALL, 0); // The nodes have to connect.
      Schedule schedule =
          new Schedule(
              new Faults(plan, redis, kafka, fleet, origin), plan.seed(), history, journal);
      try (OutsideProducer unusedProducer =
          kafka == null || plan.purpose() == Purpose.COMPARE
              ? null
              : new OutsideProducer(kafka, origin, history, plan.seed())) {
        schedule.run(
            plan.duration(),
            plan.purpose() == Purpose.SOAK ? () -> soak.sample(fleet, redis) : () -> {});
        if (plan.purpose() == Purpose.CHECK) {
          extendUntilEnoughIsJudged(schedule, history);
        }
      }
      injected = schedule.injected();
      harmedMessages = fleet.messages.harmed();
      fleet.tellAll("stop");
      Uninterruptibles.sleepUninterruptibly(SETTLING);
      fleet.tellAll("audit");
      if (plan.purpose() != Purpose.COMPARE) {
        // Other faults often excuse a lost lock, so one writer is also killed when all is calm.
        fleet.killInCommits(history);
        fleet.tellAll("read-strictly");
      }
    }
    return new Run(
        plan, directory, history.calls(), injected, harmedMessages, Checker.check(history), soak);
  }

  /** A starved machine makes a run longer, rather than its verdict weaker. */
  private static void extendUntilEnoughIsJudged(Schedule schedule, History history) {
    for (int i = 0; i < EXTENSIONS; i++) {
      if (Checker.check(history.soFar()).shortfalls().isEmpty()) {
        return;
      }
      schedule.run(EXTENSION, () -> {});
    }
  }

  boolean passed() {
    boolean judgedEnough = plan.purpose() == Purpose.COMPARE || findings.shortfalls().isEmpty();
    return findings.violations() == 0 && judgedEnough && soak.isFlat();
  }

  void print(PrintWriter out) {
    out.printf(Locale.ROOT, "%,d operations, %d faults%n", calls, faults.size());
    faults.forEachEntry((name, count) -> out.printf("  %3d x %s%n", count, name));
    out.printf(Locale.ROOT, "Messages lost, repeated or late: %,d%n", harmedMessages);
    findings.print(out);
    soak.print(out);
  }

  void deleteFiles() throws IOException {
    MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
  }
}
