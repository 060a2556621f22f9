package io.tieredcache.testkit;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Decides whether the shared servers run in containers, and starts them there. */
final class Docker {
  /** The first start pulls an image. */
  private static final Duration START_LIMIT = Duration.ofMinutes(5);

  private Docker() {}

  /**
   * {@code TESTKIT_DOCKER} decides if it is set; otherwise it takes Testcontainers and a local
   * engine that answers.
   */
  static boolean isAvailable() {
    String choice = System.getenv("TESTKIT_DOCKER");
    if (choice != null) {
      return choice.equals("true");
    }
    return ToolLibrary.TESTCONTAINERS.isPresent() && Blocking.call(Docker::localEngineAnswers);
  }

  static void startRedis(int port) {
    start("redis", Integer.toString(port));
  }

  static void startKafka(int port, Path configFile) {
    start("kafka", Integer.toString(port), configFile.toString());
  }

  private static void start(String... args) {
    ToolLibrary.TESTCONTAINERS.require();
    ChildJvm.startTool(ChildJvm.QUICK_START, "Containers", args).awaitReady(START_LIMIT);
  }

  private static boolean localEngineAnswers() throws InterruptedException {
    if (!System.getenv().getOrDefault("DOCKER_HOST", "unix:").startsWith("unix:")) {
      return false; // A remote engine cannot publish a port on this machine's loopback.
    }
    try {
      Process client =
          new ProcessBuilder("docker", "version")
              .redirectErrorStream(true)
              .redirectOutput(Redirect.DISCARD)
              .start();
      boolean answered = client.waitFor(3, TimeUnit.SECONDS) && client.exitValue() == 0;
      client.destroyForcibly();
      return answered;
    } catch (IOException noClient) {
      return false;
    }
  }
}
