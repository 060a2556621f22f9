package io.tieredcache.benchmarks.chaos;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A transaction of the origin, which belongs to a thread as a JDBC connection does. A loader on
 * that thread sees the transaction's snapshot and its uncommitted rows.
 */
final class OpenTransaction implements AutoCloseable {
  private static final ThreadLocal<@Nullable OpenTransaction> current = new ThreadLocal<>();

  /** Its entry in the history, which all the values that it makes name as their maker. */
  final int id;

  private final Origin origin;
  private final int node;
  private final Map<Integer, Integer> snapshot = new HashMap<>();
  private final Map<Integer, Integer> written = new HashMap<>();

  OpenTransaction(int id, Origin origin, int node) {
    this.id = id;
    this.origin = origin;
    this.node = node;
    current.set(this);
  }

  static @Nullable OpenTransaction ofThisThread() {
    return current.get();
  }

  /** Keeps the key's present version for later reads. */
  void takeSnapshotOf(int key) {
    snapshot.put(key, origin.version(key));
  }

  /** Writes the row, unless another writer holds its lock. */
  void tryWrite(int key) {
    if (origin.tryLock(key, node)) {
      written.put(key, origin.version(key) + 1);
    }
  }

  /** Returns the new version of each row that was written. */
  Map<Integer, Integer> written() {
    return written;
  }

  @Nullable String read(int key) {
    int version = written.getOrDefault(key, snapshot.getOrDefault(key, origin.version(key)));
    return Origin.exists(key, version) ? new Row(key, version, id).format() : null;
  }

  /** Commits, and frees the rows for other writers before the cache hears of it. */
  void commit() {
    written.keySet().forEach(origin::commit);
    close();
  }

  @Override
  public void close() {
    if (current.get() == this) {
      current.remove();
      written.keySet().forEach(key -> origin.unlock(key, node));
    }
  }
}
