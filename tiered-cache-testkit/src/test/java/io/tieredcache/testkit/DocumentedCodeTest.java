package io.tieredcache.testkit;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every Java block of the manual is a marked region of some test, so the build runs it. */
class DocumentedCodeTest {
  private static final Pattern BLOCK = Pattern.compile("(?ms)^\\h*```java\\b.*?$(.*?)^\\h*```");
  private static final Pattern REGION =
      Pattern.compile("(?ms)^\\h*// docs:start \\S+$(.*?)^\\h*// docs:end");

  @Test
  void everyBlockOfTheManualIsTested() throws IOException {
    assertThat(untestedBlocks(Path.of("..").toRealPath()))
        .as("Java blocks that equal no docs:start ... docs:end region of a test")
        .isEmpty();
  }

  @Test
  void onlyIndentationImportsAndBlankLinesMayDiffer(@TempDir Path root) throws IOException {
    Path tests = Files.createDirectories(root.resolve("module/src/test/java"));
    Files.writeString(tests.resolve("A.java"), "  // docs:start a\n  run(1);\n  // docs:end\n");
    Files.writeString(root.resolve("README.md"), "```java\nimport a.B;\n\nrun(1);\n```\n");
    Path docs = Files.createDirectory(root.resolve("docs"));
    Files.writeString(
        docs.resolve("page.md"), "```sh\nls\n```\n- Item\n  ```java\n  run(2);\n  ```\n");

    assertThat(untestedBlocks(root)).containsExactly("docs/page.md:\nrun(2);");
  }

  private static List<String> untestedBlocks(Path root) throws IOException {
    List<String> regions = new ArrayList<>();
    try (Stream<Path> modules = Files.list(root)) {
      for (Path module : modules.toList()) {
        for (Path source : files(module.resolve("src/test"), ".java")) {
          regions.addAll(snippets(source, REGION));
        }
      }
    }
    List<Path> pages = new ArrayList<>(files(root.resolve("README.md"), ".md"));
    pages.addAll(files(root.resolve("docs"), ".md"));
    List<String> untested = new ArrayList<>();
    for (Path page : pages) {
      snippets(page, BLOCK).stream()
          .filter(block -> !regions.contains(block))
          .forEach(block -> untested.add(root.relativize(page) + ":\n" + block));
    }
    return untested;
  }

  private static List<Path> files(Path start, String suffix) throws IOException {
    try (Stream<Path> files = Files.exists(start) ? Files.walk(start) : Stream.empty()) {
      return files.filter(file -> file.toString().endsWith(suffix)).toList();
    }
  }

  private static List<String> snippets(Path file, Pattern pattern) throws IOException {
    return pattern
        .matcher(Files.readString(file))
        .results()
        .map(m -> normalize(m.group(1)))
        .toList();
  }

  private static String normalize(String code) {
    return code.lines()
        .map(String::strip)
        .filter(line -> !line.isEmpty() && !line.startsWith("import "))
        .collect(joining("\n"));
  }
}
