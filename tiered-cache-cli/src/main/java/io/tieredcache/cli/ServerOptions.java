package io.tieredcache.cli;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.net.PercentEscaper;
import io.tieredcache.adapter.NamespaceAccess;
import io.tieredcache.config.Settings;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Says where the namespace is. What no option sets comes from the environment, or a file. */
final class ServerOptions {
  private static final PercentEscaper ESCAPER = new PercentEscaper("", false);

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      description = "The application's namespace. Default: TIEREDCACHE_NAMESPACE.")
  @Nullable String namespace;

  @Option(
      names = "--redis",
      paramLabel = "URL",
      description =
          "redis://host:port[/database] without a password, rediss://..., or a Redisson .yaml file."
              + " Default: TIEREDCACHE_REDIS, which may hold a password.")
  @Nullable String redis;

  @Option(names = "--user", paramLabel = "NAME", description = "The user for the URL of --redis.")
  @Nullable String user;

  @Option(
      names = "--password-file",
      paramLabel = "FILE",
      description = "A file whose first line is that user's password. Default: REDISCLI_AUTH.")
  @Nullable Path passwordFile;

  @Option(
      names = "--kafka",
      paramLabel = "HOST:PORT",
      description = "Kafka's brokers, for evict and doctor. Default: TIEREDCACHE_KAFKA.")
  @Nullable String kafka;

  @Option(
      names = "--kafka-topic",
      paramLabel = "NAME",
      description = "The topic, if it is not named after the namespace.")
  @Nullable String kafkaTopic;

  @Option(
      names = "--settings",
      paramLabel = "FILE",
      description = "A .conf, .properties or .json file with tieredcache.* settings.")
  @Nullable Path settingsFile;

  NamespaceAccess open(Map<String, String> environment) {
    refusePasswordsInSystemProperties();
    Map<String, @Nullable String> given = new HashMap<>();
    given.put("tieredcache.namespace", namespace);
    given.put("tieredcache.redis", redisWithLogin(environment));
    given.put("tieredcache.kafka", kafka);
    given.put("tieredcache.kafka-topic", kafkaTopic);
    URI file = settingsFile == null ? null : settingsFile.toUri();
    Settings settings = Settings.load(file, given, getClass().getClassLoader()).serversOnly();
    String name =
        settings
            .namespace()
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "No namespace is given. Use --namespace, TIEREDCACHE_NAMESPACE or --settings."
                            + " Under Spring Boot, it is spring.application.name by default."));
    String toolName = "cli:" + System.getProperty("user.name");
    return NamespaceAccess.open(settings.managerBuilder(name), toolName);
  }

  private static void refusePasswordsInSystemProperties() {
    for (String name : System.getProperties().stringPropertyNames()) {
      boolean isSecret =
          name.matches(".*(password|jaas|secret).*") || System.getProperty(name).contains("@");
      checkArgument(
          !(name.startsWith("tieredcache.") && isSecret),
          "-D%s puts a password on the command line. Use the environment, or --settings.",
          name);
    }
  }

  private @Nullable String redisWithLogin(Map<String, String> environment) {
    String url = redis;
    if (url == null || !url.contains("://")) {
      checkArgument(
          url == null || url.matches(".*\\.ya?ml"),
          "--redis must be a URL such as redis://host:6379, or a Redisson file ending in .yaml.");
      checkArgument(
          user == null && passwordFile == null,
          "--user and --password-file need a URL in --redis.");
      return url;
    }
    String password =
        passwordFile != null ? firstLineOf(passwordFile) : environment.get("REDISCLI_AUTH");
    if (password == null || password.isEmpty()) {
      checkArgument(user == null, "--user needs a password, in REDISCLI_AUTH or --password-file.");
      return url;
    }
    String login = ESCAPER.escape(user == null ? "" : user) + ":" + ESCAPER.escape(password);
    return url.replaceFirst("://", "://" + login + "@");
  }

  private static String firstLineOf(Path file) {
    try {
      String line = Files.readString(file, UTF_8).lines().findFirst().orElse("");
      checkArgument(!line.isEmpty(), "The first line of the --password-file is empty.");
      return line;
    } catch (IOException e) {
      // The name is not repeated, since a password may have been given in its place.
      throw new IllegalArgumentException(
          "The --password-file cannot be read as UTF-8: " + e.getClass().getSimpleName(), e);
    }
  }
}
