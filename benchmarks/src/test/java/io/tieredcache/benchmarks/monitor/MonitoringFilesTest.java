package io.tieredcache.benchmarks.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.metrics.TieredCacheMetrics;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What can be checked without Prometheus. {@code ./dev monitor} checks the rest. */
class MonitoringFilesTest {
  private static final Pattern SELECTOR =
      Pattern.compile("\\b((?:tiered_)?cache_(?!manager\\b)\\w+)(\\{.*?}|)");
  private static final Pattern FIXED_LABEL = Pattern.compile("(\\w+)=~?\"([\\w|]+)\"");
  private static final MonitoringFiles FILES = new MonitoringFiles(Path.of("../monitoring"));

  private static List<String> scraped;

  @BeforeAll
  static void scrapeANode() {
    PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    try (TieredCacheManager node = TieredCacheManager.builder("shop").build()) {
      node.cache("products", Long.class, String.class).build(id -> "Teapot");
      // docs:start prometheus
      new TieredCacheMetrics(node).bindTo(registry);
      String page = registry.scrape(); // Serve this as /metrics.
      // docs:end
      scraped = page.lines().toList();
    }
  }

  @Test
  void everySeriesOfTheDashboardAndTheRulesExists() throws IOException {
    List<String> queries = new ArrayList<>(FILES.dashboardQueries());
    queries.addAll(MonitoringFiles.values(FILES.rules(), "expr"));

    assertThat(queries).isNotEmpty().allMatch(SELECTOR.asPredicate());
    assertThat(queries).flatMap(MonitoringFilesTest::missingSeries).isEmpty();
  }

  @Test
  void anUnknownMeterOrTagIsNoticed() {
    assertThat(missingSeries("cache_sizes + cache_gets_total{result=~\"hit|mis\"}"))
        .containsExactly("cache_sizes", "cache_gets_total result=\"mis\"");
  }

  @Test
  void everyAlertLinksToItsRunbook() throws IOException {
    List<String> alerts = FILES.alerts();

    assertThat(Files.readAllLines(Path.of("../docs/monitoring.md")))
        .filteredOn(line -> line.startsWith("### "))
        .isEqualTo(alerts.stream().map(alert -> "### " + alert).toList());
    assertThat(MonitoringFiles.values(FILES.rules(), "runbook"))
        .isEqualTo(
            alerts.stream()
                .map(alert -> "docs/monitoring.md#" + alert.toLowerCase(Locale.ROOT))
                .toList());
  }

  private static List<String> missingSeries(String query) {
    List<String> missing = new ArrayList<>();
    for (MatchResult selector : SELECTOR.matcher(query).results().toList()) {
      String name = selector.group(1);
      List<String> series = scraped.stream().filter(line -> line.startsWith(name + "{")).toList();
      if (series.isEmpty()) {
        missing.add(name);
      }
      for (MatchResult label : FIXED_LABEL.matcher(selector.group(2)).results().toList()) {
        for (String value : Splitter.on('|').split(label.group(2))) {
          String pair = label.group(1) + "=\"" + value + "\"";
          if (series.stream().noneMatch(line -> line.contains(pair))) {
            missing.add(name + " " + pair);
          }
        }
      }
    }
    return missing;
  }
}
