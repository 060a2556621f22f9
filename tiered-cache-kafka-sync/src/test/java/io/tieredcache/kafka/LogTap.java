package io.tieredcache.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.stream.Stream;

/** Keeps a copy of the log, which goes to standard error, from its first use on. */
final class LogTap {
  private static final ByteArrayOutputStream COPY = new ByteArrayOutputStream();

  static {
    System.setErr(
        new PrintStream(System.err, true, UTF_8) {
          @Override
          public void write(byte[] bytes, int offset, int length) {
            COPY.write(bytes, offset, length);
            super.write(bytes, offset, length);
          }
        });
  }

  Stream<String> linesWith(String text) {
    return COPY.toString(UTF_8).lines().filter(line -> line.contains(text));
  }
}
