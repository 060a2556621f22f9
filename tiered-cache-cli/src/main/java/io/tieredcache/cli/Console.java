package io.tieredcache.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.Map;

/** Prints results to the standard output, and all else to the standard error, as text or JSON. */
final class Console {
  final PrintWriter out;
  final PrintWriter err;
  boolean json;

  private final ObjectMapper mapper = new ObjectMapper();

  Console(PrintWriter out, PrintWriter err) {
    this.out = out;
    this.err = err;
  }

  void print(Map<String, ?> data, String text) {
    print(out, data, text);
  }

  private void print(PrintWriter target, Map<String, ?> data, String text) {
    // Keys and values come from the application's users, and must not control the terminal.
    target.println(json ? toJson(data) : text.replaceAll("[\\p{Cc}&&[^\n]]", "?"));
    target.flush();
  }

  void warn(String message) {
    print(err, Map.of("warning", message), "warning: " + message);
  }

  /** Returns the exit code. */
  int fail(int exitCode, String message) {
    print(err, Map.of("error", message), "error: " + message);
    return exitCode;
  }

  String toJson(Object data) {
    try {
      return mapper.writeValueAsString(data);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
