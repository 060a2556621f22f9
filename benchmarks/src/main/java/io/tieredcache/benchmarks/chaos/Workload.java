package io.tieredcache.benchmarks.chaos;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import io.tieredcache.benchmarks.chaos.Subject.Answer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.IntSupplier;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One node's callers. Writers have their own threads, so reads go on while changes wait. */
final class Workload {
  private static final int READERS = 10;
  private static final int WRITERS = 3;
  private static final double SHARE_OF_CHANGES = 0.03;
  private static final int SECONDS_BETWEEN_CLEARS = 45;
  private static final Logger log = LoggerFactory.getLogger(Workload.class);

  private final Subject cache;
  private final Origin origin;
  private final History history;
  private final int node;
  private final double changesPerSecond;
  private final double readsPerSecond;
  private final List<Thread> threads = new ArrayList<>();
  private volatile boolean stopped;

  Workload(Subject cache, Origin origin, History history, int node, int callsPerSecond) {
    this.cache = cache;
    this.origin = origin;
    this.history = history;
    this.node = node;
    changesPerSecond = callsPerSecond * SHARE_OF_CHANGES;
    readsPerSecond = callsPerSecond - changesPerSecond;
  }

  void start(long seed) {
    SplittableRandom seeds = new SplittableRandom(seed + node);
    for (int i = 0; i < READERS; i++) {
      spawn("reader-" + i, readsPerSecond / READERS, seeds.split(), this::readSomething);
    }
    for (int i = 0; i < WRITERS; i++) {
      spawn("writer-" + i, changesPerSecond / WRITERS, seeds.split(), this::changeSomething);
    }
  }

  /** Returns whether every call ended in time. */
  boolean stop(Duration patience) {
    stopped = true;
    long deadline = System.nanoTime() + patience.toNanos();
    for (Thread thread : threads) {
      Uninterruptibles.joinUninterruptibly(
          thread, deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
      if (thread.isAlive()) {
        log.error("{} hangs at {}", thread.getName(), List.of(thread.getStackTrace()));
      }
    }
    return threads.stream().noneMatch(Thread::isAlive);
  }

  void peekAtEveryKey() {
    for (int key = 0; key < Keys.COUNT; key++) {
      read(Kind.PEEK, key, cache::peek);
    }
  }

  /** Keeps a pace, and makes up for at most five seconds of delay. */
  private void spawn(
      String name, double perSecond, RandomGenerator random, Consumer<RandomGenerator> call) {
    Runnable loop =
        () -> {
          for (long due = history.now(); !stopped; due += (long) (Entry.SECOND / perSecond)) {
            long now = history.now();
            due = Math.max(due, now - 5 * Entry.SECOND);
            if (due - now > 20 * Entry.MILLISECOND) {
              Uninterruptibles.sleepUninterruptibly(Duration.ofNanos(due - now));
            }
            call.accept(random);
          }
        };
    Thread thread = new Thread(loop, name);
    threads.add(thread);
    thread.start();
  }

  private void readSomething(RandomGenerator random) {
    int draw = random.nextInt(1_000);
    if (draw < 3) {
      sync();
      read(Kind.READ, Keys.toChange(random), cache::get);
    } else if (draw < 10) {
      readAll(draw(8, () -> Keys.changingToRead(random)));
    } else if (draw < 30) {
      read(Kind.READ, Keys.toRead(random), cache::getAsync);
    } else if (draw < 130) {
      read(Kind.PEEK, Keys.toRead(random), cache::peek);
    } else {
      read(Kind.READ, Keys.toRead(random), cache::get);
    }
  }

  private static Set<Integer> draw(int count, IntSupplier key) {
    Set<Integer> keys = new LinkedHashSet<>();
    while (keys.size() < count) {
      keys.add(key.getAsInt());
    }
    return keys;
  }

  private void sync() {
    long start = history.now();
    try {
      if (cache.sync()) {
        history.note(Kind.SYNC, Outcome.OK, node, start);
        history.countCall();
      }
    } catch (RuntimeException e) {
      history.note(Kind.SYNC, outcomeOf(e), node, start);
      history.countCall();
    }
  }

  private void read(Kind kind, int key, IntFunction<Answer> call) {
    long start = history.now();
    Answer answer;
    try {
      answer = call.apply(key);
    } catch (RuntimeException e) {
      answer = new Answer(null, outcomeOf(e));
    }
    noteRead(kind, key, answer, start, history.now());
    history.countCall();
  }

  private void readAll(Set<Integer> keys) {
    long start = history.now();
    Map<Integer, String> rows = Map.of();
    Outcome outcome = Outcome.OK;
    try {
      rows = cache.getAll(keys);
    } catch (RuntimeException e) {
      outcome = outcomeOf(e);
    }
    long end = history.now();
    for (int key : keys) {
      noteRead(Kind.READ, key, new Answer(rows.get(key), outcome), start, end);
    }
    history.countCall();
  }

  private void noteRead(Kind kind, int key, Answer answer, long start, long end) {
    String value = answer.value();
    Row row = value == null ? new Row(key, origin.lastDeletion(key), Entry.NONE) : Row.parse(value);
    Outcome outcome = row.key() == key ? answer.source() : Outcome.BROKEN;
    history.append(kind, outcome, node, key, row.version(), row.maker(), start, end);
  }

  private void changeSomething(RandomGenerator random) {
    int draw = random.nextInt(100);
    int count = random.nextInt(12) == 0 ? 4 : 1;
    if (random.nextDouble(changesPerSecond * SECONDS_BETWEEN_CLEARS) < 1) {
      commitAndTell(
          Kind.CLEAR,
          draw(64, () -> random.nextInt(Keys.CHANGING)),
          rows -> cache.clear(rows.keySet()));
    } else if (draw < 48) {
      Set<Integer> keys = draw(count, () -> Keys.toChange(random));
      commitAndTell(Kind.INVALIDATE, keys, rows -> cache.invalidateAll(rows.keySet()));
    } else if (draw < 88) {
      commitAndTell(Kind.PUT, draw(count, () -> Keys.toChange(random)), cache::putAll);
    } else if (draw < 92) {
      commitAndTell(Kind.PUT, Set.of(Keys.toChange(random)), rows -> rows.forEach(cache::compute));
    } else {
      Set<Integer> key = Set.of(Keys.toChange(random));
      commitAndTell(Kind.EXPIRE, key, rows -> rows.keySet().forEach(cache::expire));
    }
  }

  /** Commits those of the keys that no other writer holds, and then tells the cache. */
  private void commitAndTell(Kind kind, Set<Integer> keys, Consumer<Map<Integer, String>> tell) {
    List<Integer> ids = new ArrayList<>();
    Map<Integer, String> rows = new HashMap<>();
    for (int key : keys) {
      if (!origin.tryLock(key, node)) {
        continue;
      }
      if (kind == Kind.PUT && !Origin.exists(key, origin.version(key) + 1)) {
        origin.commit(key); // Deleted and inserted again, since "not found" cannot be put.
      }
      int version = origin.commit(key);
      int id = history.begin(kind, node, key, version, Entry.NONE);
      ids.add(id);
      rows.put(key, new Row(key, version, id).format());
      if (kind != Kind.PUT) {
        origin.unlock(key, node);
      }
    }
    if (rows.isEmpty()) {
      return;
    }
    if (kind == Kind.CLEAR) {
      ids.add(history.begin(kind, node));
    }
    Outcome outcome = attempt(() -> tell.accept(rows));
    long end = history.now();
    ids.forEach(id -> end(id, outcome, end));
    if (kind == Kind.PUT) {
      rows.keySet().forEach(key -> origin.unlock(key, node));
    }
    history.countCall();
  }

  private void end(int id, Outcome outcome, long end) {
    Entry change = history.get(id);
    int key = change.kind() == Kind.CLEAR ? Entry.ALL : change.key();
    boolean detoured = outcome == Outcome.OK && cache.detouredSince(key, change.start());
    history.end(id, detoured ? Outcome.DETOURED : outcome, end);
  }

  private Outcome attempt(Runnable call) {
    try {
      call.run();
      return Outcome.OK;
    } catch (RuntimeException e) {
      return outcomeOf(e);
    }
  }

  private Outcome outcomeOf(RuntimeException failure) {
    if (cache.documents(failure)) {
      return Outcome.FAILED;
    }
    log.error("A call threw what it should not", failure);
    return Outcome.BROKEN;
  }
}
