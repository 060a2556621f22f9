package io.tieredcache.benchmarks.chaos;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** One thread's changes. Each commits to the origin first, and tells the cache second. */
final class Writer {
  private final Recorder recorder;
  private final History history;
  private final int node;
  private final Origin origin;
  private final Keys keys;
  private final RandomGenerator random;

  Writer(Recorder recorder, Origin origin, Keys keys, RandomGenerator random) {
    this.recorder = recorder;
    this.history = recorder.history();
    this.node = recorder.node();
    this.origin = origin;
    this.keys = keys;
    this.random = random;
  }

  void changeSomething() {
    KeyRange range = keys.rangeToChange(random);
    int count = random.nextInt(12) == 0 ? 4 : 1;
    Set<Integer> chosen = Keys.distinct(count, () -> keys.toChange(range, random));
    int key = chosen.iterator().next();
    Calls cache = recorder.callsOf(key);
    int draw = random.nextInt(100);
    if (range == KeyRange.TAGGED && draw < 80) {
      invalidateTag(draw < 4 ? Tag.wide(key) : Tag.narrow(key));
    } else if (draw < 45) {
      commitAndTell(Kind.INVALIDATE, chosen, rows -> cache.invalidateAll(rows.keySet(), random));
    } else if (range == KeyRange.SPRING) {
      putFenced(cache, key);
    } else if (draw < 88 || range != KeyRange.ROWS) {
      commitAndTell(Kind.PUT, chosen, rows -> cache.putAll(rows, random));
    } else if (draw < 92) {
      commitAndTell(Kind.PUT, Set.of(key), rows -> putTwice(cache, requireNonNull(rows.get(key))));
    } else {
      commitAndTell(Kind.EXPIRE, Set.of(key), rows -> cache.expire(key, random));
    }
  }

  void clear() {
    Calls cache = recorder.callsOf(KeyRange.ROWS.first);
    Set<Integer> chosen = Keys.distinct(64, () -> random.nextInt(KeyRange.ROWS.size));
    commitAndTell(Kind.CLEAR, chosen, rows -> cache.clear(rows.keySet(), random));
  }

  private void invalidateTag(Tag tag) {
    TieredCacheManager manager = requireNonNull(recorder.subject().manager());
    commitAndTell(Kind.INVALIDATE, tag.keys(), rows -> manager.invalidateTag(tag.name()));
  }

  /** The earlier value is large, so that the later one would overtake it if it could. */
  private void putTwice(Calls cache, String value) {
    Row row = Row.parse(value);
    Row earlier = new Row(row.key(), row.version() - 1, row.maker());
    cache.putTwice(row.key(), earlier.formatLarge(), value, random);
  }

  /** Commits those of the keys that no other writer holds, and then tells the cache. */
  private void commitAndTell(Kind kind, Set<Integer> chosen, Consumer<Map<Integer, String>> tell) {
    List<Integer> ids = new ArrayList<>();
    Map<Integer, String> rows = new HashMap<>();
    for (int key : chosen) {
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
    recorder.endChanges(ids, recorder.run(() -> tell.accept(rows)));
    if (kind == Kind.PUT) {
      rows.keySet().forEach(key -> origin.unlock(key, node));
    }
  }

  /**
   * No lock orders these puts, and each dawdles after its commit. Only the fence keeps them right.
   */
  private void putFenced(Calls cache, int key) {
    List<Integer> ids = new ArrayList<>();
    Supplier<@Nullable String> commit =
        () -> {
          int version = origin.commit(key);
          int id = history.begin(Kind.PUT, node, key, version, Entry.NONE);
          ids.add(id);
          Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(random.nextInt(40)));
          return Origin.exists(key, version) ? new Row(key, version, id).format() : null;
        };
    recorder.endChanges(ids, recorder.run(() -> cache.putFenced(key, commit, random)));
  }
}
