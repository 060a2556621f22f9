package io.tieredcache.benchmarks.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.common.net.InetAddresses;
import com.sun.net.httpserver.HttpServer;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.metrics.TieredCacheMetrics;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The system's Prometheus, on loopback. It scrapes the given nodes and runs the alert rules. */
public final class Prometheus implements AutoCloseable {
  private static final String HOST = "127.0.0.1";
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final Pattern READY =
      Pattern.compile("(?s)\"Listening on\".*?address=(\\S+).*Server is ready");
  private static final String CONFIGURATION =
      """
      global: {scrape_interval: 2s, evaluation_interval: 2s}
      rule_files: [alerts.yml]
      scrape_configs:
        - job_name: shop
          file_sd_configs: [{files: [targets.json]}]
      """;

  private final JsonMapper json = new JsonMapper();
  private final HttpClient http = HttpClient.newHttpClient();
  private final Instant started = Instant.now();
  private final List<HttpServer> endpoints = new ArrayList<>();
  private final Path directory = Files.createTempDirectory("prometheus-");
  private final Path log = directory.resolve("prometheus.log");
  private final Process process;
  private final String address;

  /** Starts the server, and waits until it answers. */
  public Prometheus(MonitoringFiles files) throws IOException, InterruptedException {
    Files.copy(files.rules(), directory.resolve("alerts.yml"));
    Files.writeString(directory.resolve("prometheus.yml"), CONFIGURATION);
    process =
        new ProcessBuilder(
                "prometheus",
                "--config.file=prometheus.yml",
                "--storage.tsdb.path=data",
                "--web.listen-address=" + HOST + ":0")
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    address = "http://" + awaitAddress();
  }

  /** Runs the rules' tests with promtool, and returns whether they pass. */
  public static boolean passesRuleTests(MonitoringFiles files)
      throws IOException, InterruptedException {
    String tests = files.ruleTests().toString();
    return new ProcessBuilder("promtool", "test", "rules", tests).inheritIO().start().waitFor()
        == 0;
  }

  /** Returns the server's URL. */
  public String address() {
    return address;
  }

  /** Serves a node's meters on a port of their own, and has them scraped. */
  public synchronized void scrape(TieredCacheManager node) {
    PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    new TieredCacheMetrics(node).bindTo(registry);
    try {
      endpoints.add(serve(registry));
      List<String> targets =
          endpoints.stream().map(each -> HOST + ":" + each.getAddress().getPort()).toList();
      Path draft = directory.resolve("targets.draft");
      json.writeValue(draft.toFile(), List.of(Map.of("targets", targets)));
      Files.move(draft, directory.resolve("targets.json"), ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns whether each node's last scrape succeeded. */
  public synchronized boolean scrapesAll() throws IOException, InterruptedException {
    return ask("query?query=" + encode("up == 1")).path("result").size() == endpoints.size();
  }

  /** Returns the names of the alerts that fire now. */
  public Set<String> firing() throws IOException, InterruptedException {
    JsonNode alerts = ask("query?query=" + encode("ALERTS{alertstate=\"firing\"}"));
    return new TreeSet<>(alerts.findValuesAsText("alertname"));
  }

  /** Returns the names of the alerts that have fired since the start. */
  public Set<String> fired() throws IOException, InterruptedException {
    return new TreeSet<>(history("ALERTS{alertstate=\"firing\"}").findValuesAsText("alertname"));
  }

  /** Returns the errors of the rules' last evaluation. */
  public List<String> ruleErrors() throws IOException, InterruptedException {
    return ask("rules").findValuesAsText("lastError");
  }

  /** Returns whether the query has had a number as its result at some time since the start. */
  public boolean hasData(String query) throws IOException, InterruptedException {
    for (JsonNode series : history(query).path("result")) {
      for (JsonNode sample : series.path("values")) {
        if (!sample.path(1).asText().matches("NaN|[+-]Inf")) {
          return true;
        }
      }
    }
    return false;
  }

  @Override
  public synchronized void close() {
    endpoints.forEach(endpoint -> endpoint.stop(0));
    endpoints.clear();
    process.destroyForcibly().onExit().join();
    try {
      if (Files.exists(directory)) {
        MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private String awaitAddress() throws IOException, InterruptedException {
    while (process.isAlive() && Instant.now().isBefore(started.plus(PATIENCE))) {
      Matcher ready = READY.matcher(Files.readString(log));
      if (ready.find()) {
        return ready.group(1);
      }
      Thread.sleep(100);
    }
    throw new IOException("Prometheus did not start:\n" + Files.readString(log));
  }

  private static HttpServer serve(PrometheusMeterRegistry registry) throws IOException {
    InetAddress loopback = InetAddresses.forString(HOST);
    HttpServer server = HttpServer.create(new InetSocketAddress(loopback, 0), 0);
    server.createContext(
        "/metrics",
        exchange -> {
          try (exchange) {
            exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4");
            exchange.sendResponseHeaders(200, 0);
            registry.scrape(exchange.getResponseBody());
          }
        });
    server.start();
    return server;
  }

  private JsonNode history(String query) throws IOException, InterruptedException {
    return ask(
        "query_range?step=2&start=%s&end=%s&query=%s"
            .formatted(started, Instant.now(), encode(query)));
  }

  private JsonNode ask(String call) throws IOException, InterruptedException {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(address + "/api/v1/" + call)).timeout(PATIENCE).build();
    JsonNode answer = json.readTree(http.send(request, BodyHandlers.ofString()).body());
    if (answer.has("error")) {
      throw new IOException("Prometheus refused " + call + ": " + answer.get("error"));
    }
    return answer.path("data");
  }

  private static String encode(String query) {
    return URLEncoder.encode(query, UTF_8);
  }
}
