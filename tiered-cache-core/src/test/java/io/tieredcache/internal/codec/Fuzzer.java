package io.tieredcache.internal.codec;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Runs Jazzer in a small heap. */
public final class Fuzzer {
  private Fuzzer() {}

  /** Fails on any finding of the target's {@code fuzzerTestOneInput}. */
  public static void run(Class<?> target, List<byte[]> seeds, int defaultRuns, Path directory)
      throws Exception {
    Path corpus = Files.createDirectory(directory.resolve("corpus"));
    for (int i = 0; i < seeds.size(); i++) {
      Files.write(corpus.resolve("seed" + i), seeds.get(i));
    }
    int runs = Integer.getInteger("fuzz.runs", defaultRuns);

    String output =
        ChildJvm.run(
            directory,
            "-Xmx96m",
            "com.code_intelligence.jazzer.Jazzer",
            "--target_class=" + target.getName(),
            "--instrumentation_includes=io.tieredcache.**",
            "--custom_hook_includes=io.tieredcache.**",
            "-seed=1",
            "-timeout=60",
            "-runs=" + runs,
            corpus.toString());

    assertThat(output).contains("Done " + runs + " runs");
  }
}
