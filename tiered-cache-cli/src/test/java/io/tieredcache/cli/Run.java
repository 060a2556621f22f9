package io.tieredcache.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;

/** What one run of the tool has printed, and its exit code. */
record Run(int code, String out, String err) {

  /** Runs the tool in this JVM. Spaces separate the arguments. */
  static Run of(String line) {
    return of(Map.of(), line);
  }

  static Run of(Map<String, String> environment, String line) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    Main main = new Main(environment, new PrintWriter(out), new PrintWriter(err));
    int code = main.run(line.isEmpty() ? new String[0] : line.split(" ", -1));
    return new Run(code, out.toString(), err.toString());
  }

  JsonNode json() throws JsonProcessingException {
    return new ObjectMapper().readTree(out);
  }
}
