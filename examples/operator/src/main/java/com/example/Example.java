package com.example;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tieredcache.TieredCacheManager;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.stereotype.Service;

/**
 * An operator finds an old price and evicts it, first with the command-line tool and then with the
 * Actuator endpoint. The argument is the URI of a Redis.
 */
@SpringBootApplication
public class Example {
  private static volatile int storedPrice = 20;

  @Service
  public static class Catalog {
    @Cacheable(cacheNames = "prices", sync = true)
    public int priceOf(long id) {
      return storedPrice;
    }
  }

  public static void main(String[] args) throws Exception {
    String redis = args[0];
    try (ConfigurableApplicationContext shop =
        SpringApplication.run(Example.class, "--tieredcache.redis=" + redis)) {
      Catalog catalog = shop.getBean(Catalog.class);
      catalog.priceOf(42);
      storedPrice = 25; // Nobody tells the cache.
      assert catalog.priceOf(42) == 20;

      expect(tool(redis, "doctor"), "Redis permissions");
      expect(tool(redis, "status"), "shop-1");
      expect(tool(redis, "inspect", "prices", "42", "--values"), "\"20\"");
      expect(tool(redis, "evict", "prices", "42"), "Evicted");
      expect(tool(redis, "watch", "--last", "1", "--count", "1"), "cli:");
      shop.getBean(TieredCacheManager.class).sync();
      assert catalog.priceOf(42) == 25;

      storedPrice = 30;
      String port = shop.getEnvironment().getProperty("local.server.port");
      String key = "http://127.0.0.1:" + port + "/actuator/tieredcache?cache=prices&key=42";
      expect(http("GET", key + "&values=true"), "\"value\":\"25\"");
      expect(http("DELETE", key), "evicted");
      assert catalog.priceOf(42) == 30;
    }
  }

  private static void expect(String output, String part) {
    System.out.println(output.strip());
    assert output.contains(part) : part;
  }

  /** Runs the jar that the build has put beside this program's classes. */
  private static String tool(String redis, String... arguments) throws Exception {
    Path classes =
        Path.of(Example.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    List<String> command = new ArrayList<>();
    command.addAll(List.of(java, "-jar", classes.resolveSibling("tiered-cache.jar").toString()));
    command.addAll(List.of(arguments));
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.environment().put("TIEREDCACHE_NAMESPACE", "shop");
    builder.environment().put("TIEREDCACHE_REDIS", redis);
    Process process = builder.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    int exitCode = process.waitFor();
    assert exitCode == 0 : output;
    return "$ tiered-cache " + String.join(" ", arguments) + "\n" + output;
  }

  private static String http(String method, String url) throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(url))
            .method(method, HttpRequest.BodyPublishers.noBody())
            .build();
    return HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body();
  }
}
