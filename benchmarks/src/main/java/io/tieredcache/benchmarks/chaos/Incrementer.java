package io.tieredcache.benchmarks.chaos;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.time.Duration;
import java.util.function.Function;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** One thread's atomic calls. Each adds one to a counter, and notes which value it replaced. */
record Incrementer(Recorder recorder, RandomGenerator random) {

  void incrementSomething() {
    KeyRange range = random.nextBoolean() ? KeyRange.COUNTERS : KeyRange.JCACHE_COUNTERS;
    Calls.Atomic cache = requireNonNull(recorder.subject().counters().get(range));
    int key = range.first + random.nextInt(range.size);
    Duration dawdle = Duration.ofMillis(random.nextInt(10));
    History history = recorder.history();
    int id = history.begin(Kind.UPDATE, recorder.node(), key, 0, Entry.NONE);
    // Of several runs, only the last counts.
    Function<@Nullable String, String> increment =
        value -> {
          Row old = value == null ? new Row(key, 0, Entry.NONE) : Row.parse(value);
          history.setVersion(id, old.version() + 1);
          history.setDetail(id, old.maker());
          Uninterruptibles.sleepUninterruptibly(dawdle);
          return new Row(key, old.version() + 1, id).format();
        };
    history.end(
        id,
        recorder.attempt(() -> cache.update(key, increment, random) ? Outcome.OK : Outcome.MISS));
  }
}
