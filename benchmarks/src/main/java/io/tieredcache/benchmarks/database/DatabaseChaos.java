package io.tieredcache.benchmarks.database;

import static com.google.common.io.RecursiveDeleteOption.ALLOW_INSECURE;

import com.google.common.base.Stopwatch;
import com.google.common.io.MoreFiles;
import io.tieredcache.testkit.ChildJvm;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import org.HdrHistogram.Histogram;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Counts the values that plain SQL leaves stale, and times the way from commit to invalidation. */
@Command(
    name = "./dev chaos database",
    description = "Changes PostgreSQL behind the cache's back, while the nodes follow Debezium.")
public final class DatabaseChaos implements Callable<Integer> {
  private static final int WARM_UP_SECONDS = 15;
  private static final int SECONDS_BETWEEN_NODE_KILLS = 10;

  /** With fewer values left in the cache, clears would have hidden any lost invalidation. */
  private static final int ENOUGH_CACHED = 1_000;

  @Option(
      names = "--seconds",
      description = "The first third is calm, and the rest has kills. Default: ${DEFAULT-VALUE}.")
  int seconds = 45;

  @Option(names = "--rate", description = "Row changes a second. Default: ${DEFAULT-VALUE}.")
  int rate = 11_000;

  @Option(names = "--schemas", description = "Has Debezium write its schema into each record.")
  boolean schemas;

  @Option(names = "--no-follow", description = "Shows what stays stale if nobody follows a table.")
  boolean noFollow;

  @Option(names = "--seed", description = "Of the kills. Default: a random one.")
  long seed = ThreadLocalRandom.current().nextInt(1_000_000);

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Shows this text.")
  boolean help;

  private int killedWriters;
  private int killedNodes;

  /** Exits with 1 if a value is stale, or if the run could not have shown that. */
  public static void main(String[] args) {
    System.exit(new CommandLine(new DatabaseChaos()).execute(args));
  }

  @Override
  public Integer call() throws Exception {
    if (seconds < 20 || rate < 100) {
      System.err.println("--seconds must be at least 20, and --rate at least 100");
      return 2;
    }
    System.out.println("Starting PostgreSQL, Kafka, Redis and Debezium");
    Path directory = Files.createTempDirectory("tiered-cache-debezium");
    try (Postgres database = new Postgres();
        Connection connection = database.connect();
        Statement sql = connection.createStatement();
        KafkaServer kafka = KafkaServer.start();
        RedisServer redis = RedisServer.start()) {
      sql.execute(Postgres.script("shop.sql"));
      String brokers = kafka.bootstrapServers();
      try (ChildJvm debezium = Debezium.start(database, brokers, schemas, directory);
          Shop shop = new Shop(database, redis.uri(), brokers, !noFollow, rate);
          DelayProbe probe = new DelayProbe(redis.uri(), brokers, database.connect())) {
        try {
          return run(shop, probe, sql) ? 0 : 1;
        } catch (IllegalStateException e) {
          System.err.println("Debezium's log:\n" + debezium.errors());
          throw e;
        }
      }
    } finally {
      MoreFiles.deleteRecursively(directory, ALLOW_INSECURE);
    }
  }

  private boolean run(Shop shop, DelayProbe probe, Statement sql) throws Exception {
    shop.startNodes();
    shop.awaitHealthyNodes();
    awaitSnapshot(probe, sql);
    shop.awaitCaughtUp();
    shop.fillCaches();

    System.out.printf("Writing for %d s, after %d s of warm-up%n", seconds, WARM_UP_SECONDS);
    shop.startWriters();
    probe.start();
    Thread.sleep(WARM_UP_SECONDS * 1_000L);
    long changesBefore = hotChanges(sql);
    Stopwatch writing = Stopwatch.createStarted();
    Histogram calm = probe.nextPhase();
    Thread.sleep(seconds * 1_000L / 3);
    Histogram withKills = probe.nextPhase();
    killUntilTheEnd(shop, writing);
    shop.stopWriters();
    long writingMillis = writing.elapsed().toMillis();
    probe.stop();
    long changes = hotChanges(sql) - changesBefore;

    // Debezium keeps the order of commits, so the last probe comes after all other changes.
    Stopwatch draining = Stopwatch.createStarted();
    probe.nextPhase();
    probe.send();
    Shop.await("all probes to arrive", () -> probe.missing() == 0);
    draining.stop();
    shop.awaitCaughtUp();
    Shop.Findings findings = shop.check();

    System.out.printf("%n| seed %d | |%n|---|--:|%n", seed);
    print("row changes a second", "%,d", changes * 1_000 / writingMillis);
    print("delay while calm, in ms: median, 99%, worst", "%s", summaryOf(calm));
    print("delay with kills, in ms: median, 99%, worst", "%s", summaryOf(withKills));
    print("writers killed", "%d", killedWriters);
    print("working nodes killed", "%d", killedNodes);
    print("time to drain, in ms", "%,d", draining.elapsed().toMillis());
    print("values still cached", "%,d", findings.cached());
    print("stale values", "%,d", findings.stale());
    return findings.stale() == 0 && findings.cached() >= ENOUGH_CACHED && killedNodes > 0;
  }

  /** The snapshot is over once a slot is streaming, and in Kafka once a later probe has arrived. */
  private static void awaitSnapshot(DelayProbe probe, Statement sql) {
    String streaming = "SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'";
    Shop.await("Debezium's snapshot", () -> numberOf(streaming, sql) > 0);
    probe.send();
    Shop.await("the first probe", () -> probe.missing() == 0);
  }

  private void killUntilTheEnd(Shop shop, Stopwatch writing)
      throws IOException, InterruptedException {
    Random random = new Random(seed);
    long nodeKillAt = 0;
    while (writing.elapsed().toSeconds() < seconds) {
      Thread.sleep(random.nextInt(2_000));
      shop.killWriter(random.nextInt());
      killedWriters++;
      if (writing.elapsed().toSeconds() >= nodeKillAt && shop.killWorkingNode()) {
        killedNodes++;
        nodeKillAt = writing.elapsed().toSeconds() + SECONDS_BETWEEN_NODE_KILLS + random.nextInt(5);
      }
    }
  }

  /** Each committed change of a hot row has added one to its price. */
  private static long hotChanges(Statement sql) {
    return numberOf("SELECT sum(price) FROM products WHERE id < 10000", sql);
  }

  private static long numberOf(String query, Statement sql) {
    try (ResultSet result = sql.executeQuery(query)) {
      result.next();
      return result.getLong(1);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private static String summaryOf(Histogram millis) {
    return "%,d / %,d / %,d"
        .formatted(
            millis.getValueAtPercentile(50), millis.getValueAtPercentile(99), millis.getMaxValue());
  }

  private static void print(String row, String format, Object value) {
    System.out.println("| " + row + " | " + format.formatted(value) + " |");
  }
}
