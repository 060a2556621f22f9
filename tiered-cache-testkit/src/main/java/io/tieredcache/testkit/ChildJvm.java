package io.tieredcache.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/**
 * A main class running in another JVM, talked to in lines of UTF-8 over its standard input and
 * output. Its standard error is kept aside and shown when it fails to answer.
 */
public final class ChildJvm implements AutoCloseable {
  /** The options that {@link #start(Class, String...)} uses: a quick start and a small heap. */
  public static final List<String> QUICK_START =
      List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m");

  /** The line that the kit's own programs print once they serve. */
  static final String READY = "ready";

  private final String name;
  private final Path directory = Processes.newDirectory("jvm");
  private final Path errorLog = directory.resolve("stderr.log");
  private final BlockingQueue<String> lines = new ArrayBlockingQueue<>(10_000);
  private final Process process;
  private final Writer input;
  private final Thread reader;

  private ChildJvm(String classPath, List<String> options, String main, String... args) {
    List<String> command = new ArrayList<>();
    command.add(Processes.jdkTool("java"));
    command.addAll(List.of("-XX:-UsePerfData", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8"));
    command.add("-Djava.io.tmpdir=" + directory);
    command.add("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");
    command.addAll(options);
    command.addAll(List.of("-cp", classPath, main));
    command.addAll(List.of(args));
    name = main;
    process = Processes.start(new ProcessBuilder(command).redirectError(errorLog.toFile()));
    input = process.outputWriter(UTF_8);
    BufferedReader output = process.inputReader(UTF_8);
    reader = Blocking.inBackground("jvm-" + process.pid(), () -> collect(output, lines));
  }

  /** Runs a main class on this JVM's class path, with {@link #QUICK_START}. */
  public static ChildJvm start(Class<?> main, String... args) {
    return start(QUICK_START, main, args);
  }

  /** Runs a main class on this JVM's class path, with the given JVM options. */
  public static ChildJvm start(List<String> options, Class<?> main, String... args) {
    return new ChildJvm(System.getProperty("java.class.path"), options, main.getName(), args);
  }

  /** Runs one of the kit's own programs. */
  static ChildJvm startTool(List<String> options, String simpleName, String... args) {
    String main = ChildJvm.class.getPackageName() + "." + simpleName;
    return new ChildJvm(ToolLibrary.classPath(), options, main, args);
  }

  /** Writes a line to the child's standard input. */
  public void send(String line) {
    try {
      input.write(line + "\n");
      input.flush();
    } catch (IOException e) {
      throw failure("takes no input");
    }
  }

  /** Returns the child's next line of output, waiting up to 100 seconds. */
  public String receive() {
    return receive(Blocking.PATIENCE);
  }

  /**
   * Returns the child's next line of output.
   *
   * @throws IllegalStateException if the output has ended or the time is up
   */
  public String receive(Duration timeout) {
    long deadline = System.nanoTime() + timeout.toNanos();
    try {
      do {
        boolean ended = !reader.isAlive();
        String line = lines.poll(20, MILLISECONDS);
        if (line != null) {
          return line;
        } else if (ended) {
          throw failure("has ended");
        }
      } while (System.nanoTime() - deadline < 0);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw failure("had said nothing when the wait was interrupted");
    }
    throw failure("said nothing for " + timeout.toMillis() + " ms");
  }

  /** Sends a line and returns the next line of output. */
  public synchronized String ask(String line) {
    send(line);
    return receive();
  }

  /** Closes the child's standard input, waits for it to end, and returns its exit code. */
  public int awaitExit() {
    Blocking.run(input::close);
    Blocking.until(name + " to exit", () -> !process.isAlive());
    return process.exitValue();
  }

  /** Returns the end of what the child wrote to standard error. */
  public String errors() {
    return Processes.tail(errorLog);
  }

  /** Returns the process id. */
  public long pid() {
    return process.pid();
  }

  /** Returns whether the process exists, running or frozen. */
  public boolean isAlive() {
    return process.isAlive();
  }

  /** Ends the process with SIGKILL. Lines that it already wrote can still be received. */
  public void kill() {
    Processes.kill(process);
  }

  /** Suspends the process, like a very long garbage collection. */
  public void freeze() {
    Processes.freeze(process);
  }

  /** Resumes a frozen process. */
  public void thaw() {
    Processes.thaw(process);
  }

  /** Kills the process and removes its temporary files. */
  @Override
  public void close() {
    kill();
    reader.interrupt();
    Processes.delete(directory);
  }

  void awaitReady(Duration timeout) {
    while (!receive(timeout).equals(READY)) {
      // The JVM prints its own warnings to standard output.
    }
  }

  private IllegalStateException failure(String what) {
    return new IllegalStateException(name + " " + what + ". Its standard error:\n" + errors());
  }

  private static void collect(BufferedReader output, BlockingQueue<String> lines) {
    try (output) {
      for (String line = output.readLine(); line != null; line = output.readLine()) {
        lines.put(line);
      }
    } catch (IOException | InterruptedException expected) {
      // The child was closed; receive() reports the end of its output.
    }
  }
}
