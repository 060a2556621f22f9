package io.tieredcache.benchmarks.chaos;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.time.Duration;
import java.util.List;
import java.util.random.RandomGenerator;

/**
 * One occurrence of a fault.
 *
 * @param victim the slot of the node to harm, if the fault harms just one
 */
record Incident(History history, RandomGenerator random, int victim) {

  /** Runs the steps, and notes that the condition held from before the first to after the last. */
  void during(Kind condition, int node, Runnable... steps) {
    during(condition, List.of(node), steps);
  }

  /** The same, for the nodes in several slots. */
  void during(Kind condition, List<Integer> slots, Runnable... steps) {
    List<Integer> ids = slots.stream().map(slot -> history.begin(condition, slot)).toList();
    for (Runnable step : steps) {
      step.run();
    }
    ids.forEach(id -> history.end(id, Outcome.OK));
  }

  /** Lets the fault last: mostly past the 2 s of P3 and the 3 s of a lease, sometimes briefly. */
  void hold() {
    pause(random.nextInt(4) == 0 ? random.nextInt(100, 1_000) : random.nextInt(2_200, 3_800));
  }

  void pause(long millis) {
    Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(millis));
  }

  <T> T anyOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
