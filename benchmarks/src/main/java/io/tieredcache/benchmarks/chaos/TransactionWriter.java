package io.tieredcache.benchmarks.chaos;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tieredcache.CacheTransaction;
import io.tieredcache.TieredCache;
import io.tieredcache.TieredCacheManager;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** One thread's transactions. They change keys or invalidate a tag, and commit or roll back. */
record TransactionWriter(
    Recorder recorder,
    TieredCacheManager manager,
    Origin origin,
    Keys keys,
    RandomGenerator random) {

  void transact() {
    KeyRange range = random.nextInt(3) == 0 ? KeyRange.TAGGED : KeyRange.TRANSACTED;
    // The pause leaves time for strict reads between the database's commit and the cache's.
    Runnable afterCommit = () -> pause(random.nextInt(8) == 0 ? 600 : 30);
    transact(keys.toChange(range, random), random.nextInt(4) == 0 ? null : afterCommit);
  }

  /** Changes a key that is in every L1 and that others rarely change, and does not roll back. */
  void commitPopularRow(KeyRange range, Runnable afterCommit) {
    transact(Keys.popularButQuiet(range, random), afterCommit);
  }

  /** Rolls back if nothing is to run after the commit. */
  private void transact(int key, @Nullable Runnable afterCommit) {
    History history = recorder.history();
    int id = history.begin(Kind.TRANSACTION, recorder.node());
    try (CacheTransaction cached = manager.beginTransaction();
        OpenTransaction database = new OpenTransaction(id, origin, recorder.node())) {
      readOldSnapshot(database, keys.toChange(KeyRange.of(key), random));
      Outcome outcome = recorder.run(() -> write(database, key));
      if (afterCommit == null || outcome != Outcome.OK) {
        history.end(id, outcome == Outcome.BROKEN ? outcome : Outcome.MISS);
      } else {
        commit(cached, database, afterCommit);
      }
    }
  }

  /** Another writer may change the key during the pause. What is loaded then must not be shared. */
  private void readOldSnapshot(OpenTransaction database, int key) {
    database.takeSnapshotOf(key);
    pause(20);
    var unused = recorder.run(() -> cacheOf(key).get(key));
  }

  private void write(OpenTransaction database, int key) {
    TieredCache<Integer, String> cache = cacheOf(key);
    Tag tag = KeyRange.TAGGED.contains(key) ? Tag.narrow(key) : null;
    (tag == null ? Set.of(key) : tag.keys()).forEach(database::tryWrite);

    // The cache has not been told of the write yet, so a miss loads an uncommitted row.
    database.written().keySet().forEach(cache::get);
    String row = database.read(key);
    if (tag != null) {
      manager.invalidateTag(tag.name());
    } else if (row != null && database.written().containsKey(key) && random.nextBoolean()) {
      cache.put(key, row);
    } else {
      cache.invalidate(key);
    }
    database.written().keySet().forEach(written -> readOwnChange(database, written));
  }

  private void readOwnChange(OpenTransaction database, int key) {
    long start = recorder.history().now();
    String found = cacheOf(key).get(key);
    Outcome outcome = Objects.equals(found, database.read(key)) ? Outcome.OK : Outcome.MISS;
    note(Kind.READ_BACK, outcome, database, key, start);
  }

  private void commit(CacheTransaction cached, OpenTransaction database, Runnable afterCommit) {
    History history = recorder.history();
    long start = history.now();
    List<Integer> changes = new ArrayList<>();
    database
        .written()
        .forEach(
            (key, version) ->
                changes.add(
                    history.begin(Kind.INVALIDATE, recorder.node(), key, version, Entry.NONE)));
    Runnable commit =
        () -> {
          database.commit();
          history.end(database.id, Outcome.OK);
          database
              .written()
              .keySet()
              .forEach(key -> note(Kind.COMMIT, Outcome.OK, database, key, start));
          afterCommit.run();
        };
    recorder.endChanges(changes, recorder.run(() -> cached.commit(commit::run)));
    if (history.get(database.id).outcome() == Outcome.PENDING) {
      history.end(database.id, Outcome.BROKEN); // The cache has kept the database from committing.
    }
  }

  private void note(Kind kind, Outcome outcome, OpenTransaction database, int key, long start) {
    History history = recorder.history();
    int version = Objects.requireNonNull(database.written().get(key));
    history.append(kind, outcome, recorder.node(), key, version, database.id, start, history.now());
  }

  /** Only blocking calls run the loader on this thread, and so in the database's transaction. */
  private TieredCache<Integer, String> cacheOf(int key) {
    return ((BuilderCalls) recorder.callsOf(key)).cache();
  }

  private void pause(int mostMillis) {
    Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(random.nextInt(mostMillis)));
  }
}
