package io.tieredcache.benchmarks.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.benchmarks.peers.Product;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class ChaosTest {
  private final StringWriter text = new StringWriter();
  private final PrintWriter out = new PrintWriter(text);

  @Test
  @Timeout(400)
  void aShortRunKeepsEveryPromise() throws IOException {
    Duration length = Duration.ofSeconds(21);
    Run run =
        Run.perform(
            new Plan(Product.OURS, Topology.SINGLE, true, Plan.Purpose.CHECK, 1, length, 3_000));
    run.print(out);

    assertThat(run.passed()).as("%s%nFiles: %s", text, run.directory()).isTrue();
    assertThat(run.faults()).contains("restart Redis from an old snapshot");
    assertThat(run.harmedMessages()).isPositive();
    run.deleteFiles();
  }

  @Test
  void aViolationOrAnEmptyHistoryFailsTheCommand(@TempDir Path directory) {
    History history = new History(directory);
    history.append(Entry.Kind.PUT, Entry.Outcome.OK, 0, 7, 2, Entry.NONE, 10, 20);
    assertThat(Chaos.execute(out, "check", directory.toString())).isOne();
    assertThat(text.toString()).contains("TOO LITTLE WAS JUDGED").doesNotContain("VIOLATION");

    history.append(Entry.Kind.READ, Entry.Outcome.L1, 0, 7, 1, Entry.NONE, 30, 40);
    assertThat(Chaos.execute(out, "check", directory.toString())).isOne();
    assertThat(text.toString()).contains("VIOLATION of P1");
  }

  @Test
  void badArgumentsAreRefusedBeforeAnythingStarts() {
    assertThat(Chaos.execute(out, "--seconds", "0")).isEqualTo(2);
    assertThat(Chaos.execute(out, "soak", "--topology", "ring")).isEqualTo(2);
    assertThat(Chaos.execute(out, "--topology", "two-sites", "--no-kafka")).isEqualTo(2);
    assertThat(text.toString()).isEmpty();
  }
}
