package io.tieredcache.cli;

import static java.util.stream.Collectors.joining;

import io.tieredcache.adapter.NamespaceAccess;
import io.tieredcache.spi.Finding;
import io.tieredcache.spi.Finding.Level;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "doctor",
    description = "Check the permissions, eviction policy and retention of Redis and Kafka.")
final class DoctorCommand extends NamespaceCommand {
  @Option(names = "--strict", description = "Exit with 1 for a warning too.")
  boolean strict;

  @Override
  int run(NamespaceAccess namespace, Console console) {
    List<Finding> findings = namespace.check();
    boolean passed =
        findings.stream()
            .map(Finding::level)
            .allMatch(level -> level == Level.OK || (level == Level.WARNING && !strict));
    String text = findings.stream().map(DoctorCommand::describe).collect(joining("\n"));
    console.print(
        Map.of("passed", passed, "findings", findings),
        namespace.hasBus() ? text : text + "\nKafka was not checked, since no brokers are given.");
    return passed ? ExitCode.OK : ExitCode.PROBLEM;
  }

  private static String describe(Finding finding) {
    String line = "%-8s %s: %s".formatted(finding.level(), finding.subject(), finding.detail());
    return finding.remedy() == null ? line : line + "\n         Remedy: " + finding.remedy();
  }
}
