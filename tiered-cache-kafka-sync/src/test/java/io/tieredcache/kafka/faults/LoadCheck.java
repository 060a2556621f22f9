package io.tieredcache.kafka.faults;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.RateLimiter;
import io.tieredcache.kafka.KafkaBus;
import io.tieredcache.testkit.KafkaServer;
import io.tieredcache.testkit.RedisServer;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;

/** Measures what nodes cost Redis and Kafka, for docs/operations.md. It runs only when named. */
class LoadCheck {
  private static final Duration PHASE = ofSeconds(15);
  private static final int CHANGES_PER_SECOND = 100;

  @Test
  void printTheLoadPerSecond() throws Exception {
    try (RedisServer redis = RedisServer.start();
        KafkaServer kafka = KafkaServer.start();
        Shop shop = new Shop()) {
      List<Node> nodes = new ArrayList<>();
      for (int count : List.of(10, 20)) {
        while (nodes.size() < count) {
          nodes.add(
              shop.start(
                      shop.builder()
                          .redis(redis.uri())
                          .bus(KafkaBus.create(kafka.bootstrapServers())))
                  .awaitHealth());
        }
        RateLimiter pace = RateLimiter.create(CHANGES_PER_SECOND);
        AtomicInteger changes = new AtomicInteger();
        measure(count + " idle nodes", redis, changes, () -> pace.acquire());
        measure(
            count + " nodes with puts",
            redis,
            changes,
            () -> {
              pace.acquire();
              int key = changes.incrementAndGet();
              nodes.get(key % count).put(100_000 + key, "v".repeat(200));
            });
        assertThat(nodes).allMatch(node -> node.manager().stats().redisFailures() == 0);
        System.out.println("Redis connections: " + redis.info("connected_clients"));
        System.out.println("Kafka connections: " + kafkaTotal("connection-count"));
      }
      System.out.println(
          "Bytes of a record with a 200-character value: "
              + redis.command("MEMORY", "USAGE", shop.stateKey() + ":prices:100001"));
    }
  }

  private static void measure(String title, RedisServer redis, AtomicInteger changes, Runnable step)
      throws JMException {
    Map<String, Double> before = counters(redis, changes);
    Stopwatch watch = Stopwatch.createStarted();
    while (watch.elapsed().compareTo(PHASE) < 0) {
      step.run();
    }
    double seconds = watch.elapsed().toMillis() / 1e3;
    System.out.println(title + ", per second:");
    counters(redis, changes)
        .forEach(
            (name, total) ->
                System.out.printf(
                    Locale.ROOT, "  %-22s %10.1f%n", name, (total - before.get(name)) / seconds));
  }

  private static Map<String, Double> counters(RedisServer redis, AtomicInteger changes)
      throws JMException {
    Map<String, String> scripts =
        Splitter.on(',').withKeyValueSeparator('=').split(redis.info("cmdstat_evalsha"));
    Map<String, Double> totals = new LinkedHashMap<>();
    totals.put("puts", changes.doubleValue());
    totals.put("Redis scripts", Double.valueOf(scripts.get("calls")));
    totals.put("Redis script micros", Double.valueOf(scripts.get("usec")));
    totals.put(
        "Redis CPU micros",
        1e6
            * (Double.parseDouble(redis.info("used_cpu_user"))
                + Double.parseDouble(redis.info("used_cpu_sys"))));
    totals.put("Redis bytes in", Double.valueOf(redis.info("total_net_input_bytes")));
    totals.put("Redis bytes out", Double.valueOf(redis.info("total_net_output_bytes")));
    totals.put("Kafka requests", kafkaTotal("request-total"));
    totals.put("Kafka bytes in", kafkaTotal("outgoing-byte-total"));
    totals.put("Kafka bytes out", kafkaTotal("incoming-byte-total"));
    return totals;
  }

  /** Sums a metric over all Kafka clients of this JVM. */
  private static double kafkaTotal(String metric) throws JMException {
    MBeanServer beans = ManagementFactory.getPlatformMBeanServer();
    double total = 0;
    for (String type : List.of("producer-metrics", "consumer-metrics", "admin-client-metrics")) {
      for (ObjectName name :
          beans.queryNames(new ObjectName("kafka.*:type=" + type + ",*"), null)) {
        total += (Double) beans.getAttribute(name, metric);
      }
    }
    return total;
  }
}
