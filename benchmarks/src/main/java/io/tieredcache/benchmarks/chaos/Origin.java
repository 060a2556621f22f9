package io.tieredcache.benchmarks.chaos;

import static io.tieredcache.benchmarks.chaos.SharedFile.INT;

import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * The database of a run: each key's version, which only grows, and its row lock.
 *
 * <p>A writer commits under the lock, and keeps it while it puts the new value. Without that, two
 * puts could reach the cache in the wrong order and rightly leave the older value.
 */
final class Origin {
  /** Each key's row is deleted in one of this many versions. */
  private static final int DELETED_EVERY = 8;

  private static final int MODE = 0;
  private static final int FREE = 0;
  private static final Mode[] MODES = Mode.values();

  enum Mode {
    WELL,
    SLOW,
    FAILING
  }

  private final ByteBuffer bytes;

  Origin(Path directory) {
    bytes = SharedFile.map(directory.resolve("origin"), versionAt(KeyRange.KEYS));
  }

  static boolean exists(int key, int version) {
    return versionsSinceDeletion(key, version) != 0;
  }

  /** No guarded row exists at first. No tagged one is deleted, as "not found" would bear no tag. */
  private static int versionsSinceDeletion(int key, int version) {
    if (KeyRange.TAGGED.contains(key)) {
      return version + 1;
    }
    return (KeyRange.GUARDED.contains(key) ? version : key + version) % DELETED_EVERY;
  }

  int version(int key) {
    return (int) INT.getVolatile(bytes, versionAt(key));
  }

  /** Returns the newest version that "not found" can stand for, or -1 if there is none. */
  int lastDeletion(int key) {
    int version = version(key);
    return Math.max(-1, version - versionsSinceDeletion(key, version));
  }

  boolean tryLock(int key, int node) {
    return INT.compareAndSet(bytes, lockAt(key), FREE, node + 1);
  }

  /** Returns the new version. */
  int commit(int key) {
    return (int) INT.getAndAdd(bytes, versionAt(key), 1) + 1;
  }

  void unlock(int key, int node) {
    var unused = (boolean) INT.compareAndSet(bytes, lockAt(key), node + 1, FREE);
  }

  Mode mode() {
    return MODES[(int) INT.getVolatile(bytes, MODE)];
  }

  @SuppressWarnings("EnumOrdinal") // One build writes the file and reads it.
  void setMode(Mode mode) {
    INT.setVolatile(bytes, MODE, mode.ordinal());
  }

  private static int versionAt(int key) {
    return (key + 1) * 2 * Integer.BYTES;
  }

  private static int lockAt(int key) {
    return versionAt(key) + Integer.BYTES;
  }
}
