package io.tieredcache.benchmarks.guards;

import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Stages penetration, breakdown and avalanche on real servers, with each guard on and off. */
@Command(
    name = "./dev bench guards",
    description = "Counts origin queries with each guard on and off, and fails unless they hold.")
public final class GuardsBench implements Callable<Integer> {
  @Option(names = "--quick", description = "A tenth of the flood, and a fifth of the expiries.")
  private boolean quick;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this text.")
  boolean help;

  /** Exits with 0 only if all conditions hold. */
  public static void main(String[] args) {
    // The overload is staged, so the breaker's warnings would only break up the tables.
    System.setProperty("org.slf4j.simpleLogger.log.io.tieredcache", "error");
    System.exit(new CommandLine(new GuardsBench()).execute(args));
  }

  @Override
  public Integer call() throws InterruptedException {
    Report report = new Report();
    System.out.println("Starting Redis, Kafka and " + Cluster.NODES + " nodes...");
    try (RedisServer redis = RedisServer.start();
        KafkaServer kafka = KafkaServer.start();
        Cluster cluster = new Cluster(redis, kafka)) {
      System.out.printf(
          "%d cores (%s), Java %s, Redis %s%n",
          Runtime.getRuntime().availableProcessors(),
          System.getProperty("os.arch"),
          Runtime.version().feature(),
          redis.info("redis_version"));
      new Breakdown(cluster, report, quick ? 4 : 20).run();
      new Avalanche(cluster, report, 100_000).run();
      new Overload(cluster, report).run();
      new Penetration(cluster, report, quick ? 100_000 : 1_000_000).run();
    }
    return report.conclude() ? 0 : 1;
  }
}
