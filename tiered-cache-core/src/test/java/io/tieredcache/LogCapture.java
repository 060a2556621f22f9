package io.tieredcache;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;

/** Takes what is logged, until it is closed. */
public final class LogCapture implements AutoCloseable {
  private final PrintStream original = System.err;
  private final ByteArrayOutputStream log = new ByteArrayOutputStream();

  public LogCapture() {
    System.setErr(new PrintStream(log, true, UTF_8));
  }

  public String text() {
    return log.toString(UTF_8);
  }

  @Override
  public void close() {
    System.setErr(original);
  }
}
