package io.tieredcache.benchmarks.chaos;

import java.io.ByteArrayOutputStream;
import java.util.function.Consumer;

/** Cuts what a Redis server sends on one connection into whole replies and messages. */
final class FrameSplitter {
  private final ByteArrayOutputStream frame = new ByteArrayOutputStream();
  private final StringBuilder line = new StringBuilder();
  private int valuesLeft = 1;
  private int bytesLeftOfString;

  /** Passes on each frame that these bytes complete. */
  void feed(byte[] bytes, Consumer<byte[]> frames) {
    for (int at = 0; at < bytes.length; ) {
      int length = Math.max(1, Math.min(bytesLeftOfString, bytes.length - at));
      frame.write(bytes, at, length);
      if (bytesLeftOfString > 0) {
        bytesLeftOfString -= length;
      } else if (bytes[at] == '\n') {
        endLine();
      } else if (bytes[at] != '\r') {
        line.append((char) bytes[at]);
      }
      at += length;
      if (valuesLeft == 0 && bytesLeftOfString == 0) {
        frames.accept(frame.toByteArray());
        frame.reset();
        valuesLeft = 1;
      }
    }
  }

  /** Each value starts with a line that gives its type, and for most types its size. */
  private void endLine() {
    valuesLeft--;
    switch (line.charAt(0)) {
      case '*', '>', '~' -> valuesLeft += Math.max(0, size());
      case '%' -> valuesLeft += 2 * size();
      case '$', '=', '!' -> bytesLeftOfString = size() < 0 ? 0 : size() + "\r\n".length();
      default -> {}
    }
    line.setLength(0);
  }

  private int size() {
    return Integer.parseInt(line, 1, line.length(), 10);
  }
}
