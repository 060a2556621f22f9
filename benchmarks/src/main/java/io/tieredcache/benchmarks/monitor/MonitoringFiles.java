package io.tieredcache.benchmarks.monitor;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The dashboard, the alert rules and their tests, as they are in a directory. */
public record MonitoringFiles(Path directory) {
  /** Returns the dashboard's queries as Grafana sends them when everything is selected. */
  public List<String> dashboardQueries() throws IOException {
    JsonNode dashboard = new JsonMapper().readTree(directory.resolve("dashboard.json").toFile());
    List<String> queries = new ArrayList<>(dashboard.findValuesAsText("expr"));
    for (JsonNode variable : dashboard.at("/templating/list")) {
      if (variable.path("type").asText().equals("query")) {
        // Grafana makes a variable's choices from the series of this selector.
        String query = variable.path("query").asText();
        queries.add(query.replaceFirst("^label_values\\((.*), \\w+\\)$", "$1"));
      }
    }
    return queries.stream()
        .map(query -> query.replace("$__rate_interval", "1m").replaceAll("\\$\\w+", ".*"))
        .toList();
  }

  /** Returns the names of the alerts. */
  public List<String> alerts() throws IOException {
    return values(rules(), "alert");
  }

  /** Returns whether one of promtool's tests asks about the alert. */
  public boolean hasTestOf(String alert) throws IOException {
    return values(ruleTests(), "expr").stream().anyMatch(e -> e.contains('"' + alert + '"'));
  }

  Path rules() {
    return directory.resolve("alerts.yml");
  }

  Path ruleTests() {
    return directory.resolve("alerts-test.yml");
  }

  static List<String> values(Path yaml, String key) throws IOException {
    return new YAMLMapper().readTree(yaml.toFile()).findValuesAsText(key);
  }
}
