package io.tieredcache.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Child processes and scratch directories that end with this JVM. A shell is told the ids of the
 * living children, and cleans up when its input closes. Unlike a shutdown hook, that also works
 * after {@code kill -9}.
 */
final class Processes {
  private static final String REAPER_SCRIPT =
      """
      trap '' INT TERM HUP
      while read -r line; do children=$line; done
      [ -z "$children" ] || kill -9 $children
      rm -rf "$0" || { sleep 1; rm -rf "$0"; }
      """;

  private static final Path ROOT = Blocking.call(() -> Files.createTempDirectory("tiered-cache-"));
  private static final PrintStream REAPER = startReaper();
  private static final Set<Process> children = new HashSet<>();

  private Processes() {}

  static Path newDirectory(String name) {
    return Blocking.call(() -> Files.createTempDirectory(ROOT, name + "-"));
  }

  static void delete(Path directory) {
    run("rm", "-rf", directory.toString());
  }

  static synchronized Process start(ProcessBuilder builder) {
    if (REAPER.checkError()) {
      throw new IllegalStateException("The JVM is shutting down");
    }
    Process process = Blocking.call(builder::start);
    children.add(process);
    tellReaper();
    var unused = process.onExit().thenRun(() -> forget(process));
    return process;
  }

  static void kill(Process process) {
    process.toHandle().destroyForcibly();
    process.onExit().join();
  }

  static void freeze(Process process) {
    signal(process, "STOP");
    // On Linux the other threads run on until the signalled one is next scheduled.
    Path status = Path.of("/proc", Long.toString(process.pid()), "status");
    Blocking.until(
        "process " + process.pid() + " to stop",
        () ->
            Files.notExists(status)
                || Blocking.call(() -> Files.readString(status)).contains("(stopped)"));
  }

  static void thaw(Process process) {
    signal(process, "CONT");
  }

  private static void signal(Process process, String signal) {
    if (process.isAlive()) {
      run("sh", "-c", "kill -" + signal + " " + process.pid());
    }
  }

  /** Runs a short command, and throws with its output if it fails. */
  static void run(String... command) {
    Blocking.run(
        () -> {
          Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
          String output = new String(process.getInputStream().readAllBytes(), UTF_8);
          if (process.waitFor() != 0) {
            throw new IllegalStateException(command[0] + " failed: " + output);
          }
        });
  }

  static String jdkTool(String name) {
    return Path.of(System.getProperty("java.home"), "bin", name).toString();
  }

  /** The end of a log file, for an error message. */
  static String tail(Path log) {
    String text = new String(Blocking.call(() -> Files.readAllBytes(log)), UTF_8);
    return text.substring(Math.max(0, text.length() - 4_000));
  }

  private static synchronized void forget(Process process) {
    children.remove(process);
    tellReaper();
  }

  private static void tellReaper() {
    StringBuilder ids = new StringBuilder();
    children.forEach(child -> ids.append(child.pid()).append(' '));
    REAPER.println(ids);
  }

  private static synchronized void reap(Process reaper) {
    REAPER.close();
    REAPER.println(); // Fails, which is how start() learns that it is too late.
    Blocking.run(() -> reaper.waitFor(5, TimeUnit.SECONDS));
  }

  private static PrintStream startReaper() {
    ProcessBuilder shell =
        new ProcessBuilder("sh", "-c", REAPER_SCRIPT, ROOT.toString())
            .redirectErrorStream(true)
            .redirectOutput(Redirect.DISCARD);
    Process reaper = Blocking.call(shell::start);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> reap(reaper), "testkit-reaper"));
    return new PrintStream(reaper.getOutputStream(), true, UTF_8);
  }
}
