package io.tieredcache.internal.codec;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Runs a main class on as much of the test class path as the codecs need. */
final class ChildJvm {
  /** Jazzer indexes every class that it is given, which for Kafka takes long and much memory. */
  private static final Pattern NEEDED =
      Pattern.compile(
          "(test-)?classes|(fory|guava|failureaccess|caffeine|jazzer|slf4j|jackson|protobuf"
              + "|kotlin-stdlib|spring-(core|jcl|security))-.*");

  private ChildJvm() {}

  /** Returns the output of a JVM that must succeed. */
  static String run(Path directory, String... arguments) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    command.addAll(List.of("-cp", classPath()));
    command.addAll(List.of(arguments));
    Path log = directory.resolve("output.log");
    Process child =
        new ProcessBuilder(command)
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      int status = child.waitFor();
      String output = new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
      assertThat(status).as("%s", output).isZero();
      return output;
    } finally {
      child.destroyForcibly();
    }
  }

  private static String classPath() {
    return Splitter.on(File.pathSeparator)
        .omitEmptyStrings()
        .splitToStream(System.getProperty("java.class.path"))
        .filter(entry -> NEEDED.matcher(Path.of(entry).getFileName().toString()).matches())
        .collect(Collectors.joining(File.pathSeparator));
  }
}
