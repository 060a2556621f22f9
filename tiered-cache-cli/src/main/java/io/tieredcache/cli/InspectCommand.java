package io.tieredcache.cli;

import io.tieredcache.Inspector;
import io.tieredcache.KeyReport;
import io.tieredcache.adapter.NamespaceAccess;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "inspect", description = "Show what Redis holds for a key, and who changed it.")
final class InspectCommand extends NamespaceCommand {
  @Parameters(index = "0", paramLabel = "CACHE", description = "The cache's name.")
  String cache = "";

  @Parameters(index = "1", paramLabel = "KEY", description = "The key's text, such as 42.")
  String key = "";

  @Option(names = "--values", description = "Also show the value.")
  boolean values;

  @Override
  int run(NamespaceAccess namespace, Console console) {
    requireExisting(namespace);
    Inspector inspector = namespace.inspector();
    KeyReport report = (values ? inspector.withValues() : inspector).key(cache, key);
    requireRead(report.redisFailure());
    if (report.l2() == null && report.history().isEmpty()) {
      warnIfUnknown(cache, namespace, console);
    }
    Map<String, Object> data = report.toMap();
    console.print(data, report + describeValue(data, console));
    return ExitCode.OK;
  }

  private static String describeValue(Map<String, Object> report, Console console) {
    if (report.get("l2") instanceof Map<?, ?> copy) {
      if (copy.get("value") instanceof String text) {
        return "\nValue    " + console.toJson(text);
      } else if (copy.get("valueBase64") instanceof String bytes) {
        return "\nValue    bytes that only the application can read, in Base64: " + bytes;
      }
    }
    return "";
  }
}
