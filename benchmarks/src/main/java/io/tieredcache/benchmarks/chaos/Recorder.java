package io.tieredcache.benchmarks.chaos;

import static java.util.Objects.requireNonNull;

import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.util.List;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What one node's callers share: the product, and the history in which they note its answers.
 *
 * @param node the node's id
 */
record Recorder(Subject subject, History history, int node) {
  private static final Logger log = LoggerFactory.getLogger(Recorder.class);

  Calls callsOf(int key) {
    return requireNonNull(subject.caches().get(KeyRange.of(key)));
  }

  /** Makes and counts one call to the product, and returns how it ended. */
  Outcome attempt(Supplier<Outcome> call) {
    try {
      return call.get();
    } catch (RuntimeException failure) {
      if (subject.documents(failure)) {
        log.info("A call failed: {}", failure.toString());
        return Outcome.FAILED;
      }
      log.error("A call threw what it should not", failure);
      return Outcome.BROKEN;
    } finally {
      history.countCall();
    }
  }

  /** The same, for a call that is {@link Outcome#OK} if it returns. */
  Outcome run(Runnable call) {
    return attempt(
        () -> {
          call.run();
          return Outcome.OK;
        });
  }

  /** Notes the end of the changes that one call made. */
  void endChanges(List<Integer> ids, Outcome outcome) {
    long end = history.now();
    for (int id : ids) {
      Entry change = history.get(id);
      boolean detoured =
          outcome == Outcome.OK && subject.detouredSince(change.keyOfEvent(), change.start());
      history.end(id, detoured ? Outcome.DETOURED : outcome, end);
    }
  }
}
