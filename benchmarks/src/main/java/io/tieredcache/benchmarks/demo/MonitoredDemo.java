package io.tieredcache.benchmarks.demo;

import static io.tieredcache.benchmarks.demo.Narrator.expect;
import static io.tieredcache.benchmarks.demo.Narrator.show;

import io.tieredcache.benchmarks.monitor.MonitoringFiles;
import io.tieredcache.benchmarks.monitor.Prometheus;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** Plays the demo while Prometheus scrapes it, and checks the dashboard and the alert rules. */
public final class MonitoredDemo {
  private MonitoredDemo() {}

  /** Exits with 1 if a query has no data, or an alert does not fire and clear as it should. */
  public static void main(String[] args) {
    MonitoringFiles files = new MonitoringFiles(Path.of("monitoring"));
    Demo.attempt(
        () -> {
          expect(Prometheus.passesRuleTests(files), "promtool's tests of the rules pass");
          run(files);
        });
    System.out.println("\nEvery query had data, and every alert fired and cleared.");
  }

  private static void run(MonitoringFiles files) throws Exception {
    System.out.println("Starting Prometheus, Redis, Kafka and an H2 database...");
    try (Prometheus prometheus = new Prometheus(files);
        RedisServer redis = RedisServer.start();
        KafkaServer kafka = KafkaServer.start();
        Database database = new Database();
        Shop shop = new Shop(redis, kafka, prometheus::scrape)) {
      System.out.println("Watch it at " + prometheus.address() + ". This takes about 8 minutes.");
      Demo.play(shop, database, redis);

      System.out.println("\nLonger outages");
      new Drills(prometheus, shop, database, redis, kafka).run();

      System.out.println("\nThe dashboard and the rules");
      checkDashboard(files, prometheus);
      checkRules(files, prometheus);
    }
  }

  private static void checkDashboard(MonitoringFiles files, Prometheus prometheus)
      throws Exception {
    List<String> queries = files.dashboardQueries();
    for (String query : queries) {
      expect(prometheus.hasData(query), "this query has data: " + query);
    }
    show("All %d queries of the dashboard have data", queries.size());
  }

  private static void checkRules(MonitoringFiles files, Prometheus prometheus) throws Exception {
    List<String> errors = prometheus.ruleErrors();
    expect(errors.isEmpty(), "the rules run without these errors: " + errors);
    Set<String> firing = prometheus.firing();
    expect(firing.isEmpty(), "these alerts have cleared: " + firing);
    Set<String> fired = prometheus.fired();
    List<String> alerts = files.alerts();
    for (String alert : alerts) {
      expect(fired.contains(alert) || files.hasTestOf(alert), alert + " fired here or in a test");
    }
    show("Of %d alerts, %d fired here and the rest in promtool", alerts.size(), fired.size());
  }
}
