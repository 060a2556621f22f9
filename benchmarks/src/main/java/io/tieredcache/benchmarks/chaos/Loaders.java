package io.tieredcache.benchmarks.chaos;

import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** One cache's loaders. They read the origin first and dawdle afterwards, which invites races. */
final class Loaders {
  /** What each cache is told to allow. */
  static final int MAX_CONCURRENT = 8;

  private final Origin origin;
  private final History history;
  private final int node;
  private final AtomicInteger running = new AtomicInteger();

  Loaders(Origin origin, History history, int node) {
    this.origin = origin;
    this.history = history;
    this.node = node;
  }

  @Nullable String load(int key) throws IOException, InterruptedException {
    OpenTransaction transaction = OpenTransaction.ofThisThread();
    return transaction != null ? transaction.read(key) : loadAll(Set.of(key)).get(key);
  }

  /** For interfaces whose loaders declare no exception. */
  @Nullable String loadUnchecked(int key) {
    try {
      return load(key);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new UncheckedIOException(new InterruptedIOException());
    }
  }

  Map<Integer, String> loadAll(Set<Integer> keys) throws IOException, InterruptedException {
    int concurrent = running.incrementAndGet();
    List<Integer> ids = new ArrayList<>();
    Map<Integer, String> rows = new HashMap<>();
    for (int key : keys) {
      int id = history.begin(Kind.LOAD, node, key, 0, concurrent);
      int version = origin.version(key);
      history.setVersion(id, version);
      ids.add(id);
      if (Origin.exists(key, version)) {
        rows.put(key, new Row(key, version, id).format());
      }
    }
    Outcome outcome = Outcome.INTERRUPTED;
    try {
      long millis = delayMillis(keys.iterator().next(), !rows.isEmpty());
      if (millis > 0) {
        Thread.sleep(millis);
      }
      outcome = origin.mode() == Origin.Mode.FAILING ? Outcome.FAILED : Outcome.OK;
    } finally {
      long end = history.now();
      for (int id : ids) {
        history.end(
            id, Thread.currentThread().isInterrupted() ? Outcome.INTERRUPTED : outcome, end);
      }
      running.decrementAndGet();
    }
    if (outcome == Outcome.FAILED) {
      throw new IOException("The origin is down");
    }
    return rows;
  }

  /** Some slow loads outlast a lease of 3 s. Few are in the foreground, or no reader would run. */
  private long delayMillis(int key, boolean exists) {
    RandomGenerator random = ThreadLocalRandom.current();
    boolean refresh = KeyRange.STEADY.contains(key) && exists;
    if (origin.mode() == Origin.Mode.SLOW && (refresh || random.nextInt(300) == 0)) {
      return random.nextLong(1_500, 4_500);
    }
    if (KeyRange.TAGGED.contains(key) && random.nextInt(4) == 0) {
      return random.nextLong(1, 30); // A change of a tag ends no lease, so only its fence helps.
    }
    return refresh ? 30 : random.nextInt(4) == 0 ? random.nextLong(1, 6) : 0;
  }
}
