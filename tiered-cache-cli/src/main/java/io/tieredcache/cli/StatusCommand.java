package io.tieredcache.cli;

import static com.google.common.base.Preconditions.checkArgument;

import io.tieredcache.NamespaceReport;
import io.tieredcache.adapter.NamespaceAccess;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "status", description = "List the nodes and the caches, and the memory in use.")
final class StatusCommand extends NamespaceCommand {
  @Option(
      names = "--scan-limit",
      paramLabel = "KEYS",
      description = "About how many of a server's keys to look at. Default: ${DEFAULT-VALUE}.")
  long scanLimit = 1_000_000;

  @Override
  void checkArguments() {
    checkArgument(scanLimit >= 0, "--scan-limit must be zero or more.");
  }

  @Override
  int run(NamespaceAccess namespace, Console console) {
    requireExisting(namespace);
    NamespaceReport report = namespace.inspector().namespace(scanLimit);
    requireRead(report.redisFailure());
    console.print(report.toMap(), report.toString());
    return ExitCode.OK;
  }
}
