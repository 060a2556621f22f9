package io.tieredcache.benchmarks.demo;

import com.google.common.base.Throwables;
import io.tieredcache.Health.Part;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.util.List;

/** Runs the scenes. The test kit removes the servers however this JVM ends. */
public final class Demo {
  private static volatile boolean interrupted;

  interface Action {
    void run() throws Exception;
  }

  private record Scene(String title, Action action) {}

  private Demo() {}

  /** Exits with 1 if a scene does not show what it says. */
  public static void main(String[] args) {
    System.out.println("A shop of three nodes. Starting Redis, Kafka and an H2 database...");
    attempt(
        () -> {
          try (RedisServer redis = RedisServer.start();
              KafkaServer kafka = KafkaServer.start();
              Database database = new Database();
              Shop shop = new Shop(redis, kafka, node -> {})) {
            play(shop, database, redis);
          }
        });
    System.out.println("\nEvery scene showed what it said, and the servers are gone.");
    System.out.println(
        "Next: ./dev bench quick compares its speed with JetCache's and Redisson's.");
  }

  /** Runs the action without a log, and exits with 1 if it fails. */
  static void attempt(Action action) {
    // The outages are staged, so the warnings about them would only interrupt the story.
    System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "off");
    System.setProperty("org.slf4j.simpleLogger.log.org.apache.kafka", "off");
    // The auditor's warning is part of the story.
    System.setProperty("org.slf4j.simpleLogger.log.io.tieredcache.audit", "warn");
    System.setProperty("org.slf4j.simpleLogger.logFile", "System.out");
    System.setProperty("org.slf4j.simpleLogger.showThreadName", "false");
    Runtime.getRuntime().addShutdownHook(new Thread(() -> interrupted = true));
    try {
      action.run();
    } catch (Exception e) {
      if (!interrupted) {
        System.err.println("\nThe demo failed: " + e.getMessage());
        System.err.print(Throwables.getStackTraceAsString(e));
      }
      System.exit(1);
    }
  }

  static void play(Shop shop, Database database, RedisServer redis) throws Exception {
    Narrator.await("the nodes reach Redis and Kafka", () -> shop.isWell(Part.REDIS, Part.BUS));
    Scenes scenes = new Scenes(shop, database, redis);
    List<Scene> story =
        List.of(
            new Scene("The tiers warm up", scenes::tiersWarmUp),
            new Scene("A price changes", scenes::priceChanges),
            new Scene("A brand's prices change", scenes::tagEndsABrand),
            new Scene("A hot key expires under load", scenes::hotKeyExpires),
            new Scene("A flood of unknown ids", scenes::unknownIdsFlood),
            new Scene("The database goes down", scenes::databaseGoesDown),
            new Scene("Redis is killed", scenes::redisIsKilled),
            new Scene("A script forgets to invalidate", scenes::staleEntryIsFound));
    for (int i = 0; i < story.size(); i++) {
      System.out.printf("%n[%d/%d] %s%n", i + 1, story.size(), story.get(i).title());
      story.get(i).action().run();
    }
  }
}
