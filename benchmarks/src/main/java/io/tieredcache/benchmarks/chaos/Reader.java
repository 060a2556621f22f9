package io.tieredcache.benchmarks.chaos;

import io.tieredcache.benchmarks.chaos.Calls.Answer;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One thread's reads. */
final class Reader {
  private static final Logger log = LoggerFactory.getLogger(Reader.class);

  private final Recorder recorder;
  private final History history;
  private final Origin origin;
  private final Keys keys;
  private final RandomGenerator random;

  Reader(Recorder recorder, Origin origin, Keys keys, RandomGenerator random) {
    this.recorder = recorder;
    this.history = recorder.history();
    this.origin = origin;
    this.keys = keys;
    this.random = random;
  }

  void readSomething() {
    int draw = random.nextInt(1_000);
    if (draw < 5) {
      sync();
      read(Kind.READ, keys.toChange(keys.rangeToChange(random), random));
      if (recorder.subject().manager() != null) {
        read(Kind.READ, keys.toChange(KeyRange.TRANSACTED, random));
      }
    } else if (draw < 12) {
      KeyRange range = keys.rangeToChange(random);
      readAll(Keys.distinct(8, () -> keys.toRead(range, random)));
    } else {
      read(draw < 112 ? Kind.PEEK : Kind.READ, keys.toRead(keys.rangeToRead(random), random));
    }
  }

  void peekAtEveryKey() {
    for (KeyRange range : recorder.subject().caches().keySet()) {
      range.keys().forEach(key -> read(Kind.PEEK, key));
    }
  }

  void readEveryKey() {
    for (KeyRange range : recorder.subject().caches().keySet()) {
      range.keys().forEach(key -> read(Kind.READ, key));
    }
  }

  void readStrictly(IntStream wanted) {
    sync();
    wanted.forEach(key -> read(Kind.READ, key));
  }

  private void sync() {
    if (recorder.subject().hasStrictReads()) {
      long start = history.now();
      history.note(Kind.SYNC, recorder.run(recorder.subject()::sync), recorder.node(), start);
    }
  }

  private void read(Kind kind, int key) {
    Calls cache = recorder.callsOf(key);
    Map<Integer, @Nullable String> found = new HashMap<>(2);
    long start = history.now();
    Outcome outcome =
        recorder.attempt(
            () -> {
              Answer answer = kind == Kind.PEEK ? cache.peek(key, random) : cache.get(key, random);
              found.put(key, answer.value());
              return answer.source();
            });
    note(kind, key, new Answer(found.get(key), outcome), start, history.now());
  }

  private void readAll(Set<Integer> wanted) {
    Calls cache = recorder.callsOf(wanted.iterator().next());
    Map<Integer, String> found = new HashMap<>();
    long start = history.now();
    Outcome outcome = recorder.run(() -> found.putAll(cache.getAll(wanted, random)));
    long end = history.now();
    wanted.forEach(key -> note(Kind.READ, key, new Answer(found.get(key), outcome), start, end));
  }

  private void note(Kind kind, int key, Answer answer, long start, long end) {
    String value = answer.value();
    Row row = value == null ? new Row(key, origin.lastDeletion(key), Entry.NONE) : parse(value);
    Outcome outcome = row.key() == key ? answer.source() : Outcome.BROKEN;
    history.append(kind, outcome, recorder.node(), key, row.version(), row.maker(), start, end);
  }

  private static Row parse(String value) {
    try {
      return Row.parse(value);
    } catch (IllegalArgumentException e) {
      log.error("A read gave what nobody wrote", e);
      return new Row(Entry.NONE, 0, Entry.NONE);
    }
  }
}
